{{/* What each Bronze table holds, and how much of it is from batches that its state knows of. */}}
{{range $i, $table := .}}
{{if $i}}UNION ALL{{end}}
SELECT {{literal .As}} AS name, coalesce(max(_seq), 0) AS seq, count(*) AS stored, count(CASE WHEN _seq <= {{.Seq}} THEN 1 END) AS known
FROM {{table .Bronze .As}}
{{end}}
