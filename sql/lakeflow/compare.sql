{{- /* The landed rows that hold now: SCD type 2 keeps the earlier versions too. */ -}}
{{define "lakeflow.current"}}{{table .Bronze .As}}{{if .Versioned}} WHERE `__END_AT` IS NULL{{end}}{{end}}
{{- /* For each table: its landed rows and keys, the rows of its typed table, and the keys that both have. */ -}}
{{range $i, $table := .}}
{{if $i}}UNION ALL{{end}}
SELECT {{literal .As}} AS name, coalesce(sum(landed), 0) AS landed, count(CASE WHEN landed > 0 THEN sys_id END) AS landed_keys,
  coalesce(sum(held), 0) AS held, count(CASE WHEN landed > 0 AND held > 0 THEN 1 END) AS kept
FROM (
  SELECT sys_id, sum(landed) AS landed, sum(held) AS held
  FROM (
    SELECT sys_id, 1 AS landed, 0 AS held FROM {{template "lakeflow.current" .}}
    {{- if .Built}}
    UNION ALL SELECT sys_id, 0, 1 FROM {{table .Silver .As}}
    {{- end}}
  ) AS both_sides
  GROUP BY sys_id
) AS by_key
{{end}}
