{{/* The live rows that each of several queries wants, told apart by the first column. */}}
{{range $i, $ask := .}}
{{if $i}}UNION ALL{{end}}
SELECT {{$i}} AS query_number, sys_id, coalesce(_hwm_value, '') AS stamp, coalesce(_mod_count, '') AS mod_count, _row_hash
FROM (
  SELECT sys_id, _hwm_value, _mod_count, _row_hash, _change, row_number() OVER (PARTITION BY sys_id ORDER BY _seq DESC) AS age
  FROM {{table .Bronze .As}}
  WHERE {{if .Joined}}sys_id IN (SELECT explode(split({{literal .Joined}}, ','))){{else if .IDs}}sys_id IN ({{literals .IDs}}){{else}}false{{end}}
  {{- range .Spans}}
    OR (true{{if .After}} AND lower(sys_id) > {{literal .After}}{{end}}{{if .UpTo}} AND lower(sys_id) <= {{literal .UpTo}}{{end}})
  {{- end}}
) AS versions
WHERE age = 1 AND _change <> 'delete'
{{end}}
