-- What someone should mend in the CMDB. Nobody has to own a retired application or an archived repository.
CREATE OR REPLACE VIEW `silver_servicenow`.`ownership_gaps` AS
WITH applications AS (SELECT * FROM `silver_servicenow`.`nowlake_applications`),
links AS (
  SELECT l.*, r.repository_id IS NOT NULL AS is_listed, count(*) OVER (PARTITION BY l.repository_id) AS claimants
  FROM `silver_servicenow`.`repository_owners` l LEFT JOIN `silver_servicenow`.`repositories` r ON r.repository_id = l.repository_id
  WHERE NOT coalesce(r.archived, false)
)
SELECT people_gap AS gap, application_id, name AS application_name, owner_email,
  cast(NULL AS STRING) AS repository_id, cast(NULL AS STRING) AS full_name, criticality
FROM applications WHERE people_gap IS NOT NULL AND NOT is_retired
UNION ALL
SELECT 'inactive_team', application_id, name, owner_email, NULL, NULL, criticality FROM applications WHERE is_team_inactive AND NOT is_retired
UNION ALL
SELECT 'retired_application', a.application_id, a.name, a.owner_email, l.repository_id, l.full_name, a.criticality
FROM applications a JOIN links l ON l.application_id = a.application_id WHERE a.is_retired AND l.is_listed
UNION ALL
SELECT 'several_applications', application_id, application_name, owner_email, repository_id, full_name, criticality FROM links WHERE claimants > 1
UNION ALL
SELECT 'unlinked_repository', NULL, NULL, NULL, r.repository_id, r.full_name, NULL
FROM `silver_servicenow`.`repositories` r
LEFT JOIN (SELECT DISTINCT repository_id FROM `silver`.`app_repo_mapping`) l ON l.repository_id = r.repository_id
WHERE l.repository_id IS NULL AND NOT r.archived
