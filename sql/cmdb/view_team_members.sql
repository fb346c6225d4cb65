CREATE OR REPLACE VIEW {{table .Schema "team_members"}} AS
WITH {{template "cmdb/with_records" .}},
{{with .From.members -}}
members AS (
  SELECT DISTINCT {{template "cmdb.text" .Fields.team}} AS team_id, {{template "cmdb.text" .Fields.user}} AS user_id
  FROM {{template "cmdb.from" .}}
)
{{- end}}
SELECT t.team_id, t.name AS team_name, m.user_id, p.name, p.email, p.active
FROM members m
JOIN wanted_teams t ON t.team_id = m.team_id
LEFT JOIN people p ON p.user_id = m.user_id
WHERE m.user_id IS NOT NULL
