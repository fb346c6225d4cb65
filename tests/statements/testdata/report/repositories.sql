-- Every listed repository, with a row for each of its applications.
SELECT r.repository_id, coalesce(r.full_name, r.repository_id) AS repository,
  o.application_id, o.application_name, o.team_name, o.contact_email, o.confidence, o.evidence, coalesce(r.archived, false) AS archived
FROM `silver_servicenow`.`repositories` r
LEFT JOIN `silver_servicenow`.`repository_owners` o ON o.repository_id = r.repository_id
ORDER BY repository, r.repository_id, o.application_name, o.application_id
