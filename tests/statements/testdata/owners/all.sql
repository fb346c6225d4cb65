-- Every link, and every live repository that has none.
WITH links AS (
  SELECT o.*, a.has_owner
  FROM `silver_servicenow`.`repository_owners` o JOIN `silver_servicenow`.`nowlake_applications` a ON a.application_id = o.application_id
)
SELECT '' AS asked, coalesce(r.full_name, r.repository_id, l.repository_id) AS repository, coalesce(r.repository_id, l.repository_id) AS repository_id,
  0 AS namesakes, false AS is_guess, l.application_id, l.application_name, l.team_name, l.contact_email, l.criticality, l.link_source, l.confidence, l.evidence,
  coalesce(l.has_owner, false) AS has_owner
FROM `silver_servicenow`.`repositories` r FULL JOIN links l ON l.repository_id = r.repository_id
WHERE l.application_id IS NOT NULL OR NOT r.archived
ORDER BY lower(coalesce(r.full_name, r.repository_id, l.repository_id)), repository_id, application_name, application_id
