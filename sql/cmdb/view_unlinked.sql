-- What could not be linked or stored, and why.
CREATE OR REPLACE VIEW {{table .Schema "unlinked"}} AS
WITH {{template "cmdb/with_records" .}},
{{template "cmdb/with_open_links" .}},
{{template "cmdb/with_plan" .}}
{{template "cmdb/rejects" .}}
UNION ALL
SELECT CASE p.table_name WHEN 'applications' THEN 'application' WHEN 'teams' THEN 'team' ELSE 'link' END,
  p.id, coalesce(a.name, t.name), nullif(p.second_id, ''),
  coalesce('source ' || nullif(p.source_name, {{literal .Source}}), 'another writer') || ' holds it in silver.' || p.table_name
FROM plan p
LEFT JOIN all_applications a ON a.application_id = p.id AND p.table_name <> 'teams'
LEFT JOIN all_teams t ON t.team_id = p.id AND p.table_name = 'teams'
WHERE p.is_held
