{{range $i, $table := .}}
{{if $i}}UNION ALL{{end}}
SELECT {{literal .As}} AS name, _unfit, count(*) AS row_count FROM {{table .Silver .As}} WHERE _unfit IS NOT NULL GROUP BY _unfit
{{end}}
