-- What someone should mend in the CMDB.
CREATE OR REPLACE VIEW {{table .Schema "ownership_gaps"}} AS
WITH {{template "cmdb/with_records" .}},
{{template "cmdb/with_repositories" .}},
pairs AS (SELECT DISTINCT application_id, repository_id FROM {{table "silver" "app_repo_mapping"}})
SELECT if(NOT owner_active, 'inactive_owner', 'no_owner') AS gap, application_id, name AS application_name, owner_email,
  cast(NULL AS STRING) AS repository_id, cast(NULL AS STRING) AS full_name
FROM wanted_applications
WHERE owned_by IS NULL OR NOT owner_active
{{- if .From.users.As}} OR owner_id IS NULL AND owner_email IS NULL{{end}}
{{- with .Retired}}
UNION ALL
SELECT 'retired_application', a.application_id, a.name, a.owner_email, r.repository_id, r.full_name
FROM wanted_applications a
JOIN pairs l ON l.application_id = a.application_id
JOIN known_repositories r ON r.repository_id = l.repository_id
WHERE lower(a.operational_status) IN ({{literals .}})
{{- end}}
UNION ALL
SELECT 'unlinked_repository', NULL, NULL, NULL, r.repository_id, r.full_name
FROM known_repositories r LEFT JOIN pairs l ON l.repository_id = r.repository_id
WHERE l.repository_id IS NULL
