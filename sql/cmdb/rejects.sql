{{- /* What the CMDB has that gives no row. Follows with_records. */ -}}
SELECT 'application' AS kind, application_id AS id, name, cast(NULL AS STRING) AS repository, 'it has no name' AS reason
FROM all_applications WHERE name IS NULL
UNION ALL
SELECT 'team', team_id, name, NULL, 'it has no name' FROM all_teams WHERE name IS NULL
UNION ALL
SELECT if(l.kind = 'unlinked', 'link', l.kind), l.application_id, a.name, l.repository, l.reason
FROM {{table .Schema "nowlake_links"}} l LEFT JOIN all_applications a ON a.application_id = l.application_id
WHERE l.kind IN ('unlinked', 'ownership')
