-- A row for each claim to a repository that several applications claim.
SELECT o.repository_id, coalesce(o.full_name, o.repository_id) AS repository,
  o.application_id, o.application_name, o.team_name, o.contact_email, o.confidence, o.evidence
FROM `silver_servicenow`.`ownership_gaps` g
JOIN `silver_servicenow`.`repository_owners` o ON o.repository_id = g.repository_id AND o.application_id = g.application_id
WHERE g.gap = 'several_applications'
ORDER BY repository, o.repository_id, o.application_name, o.application_id
