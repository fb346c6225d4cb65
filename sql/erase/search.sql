-- The rows of any table whose text may hold one of some values.
SELECT {{range $i, $_ := .Columns}}{{if $i}}, {{end}}coalesce({{name .}}, ''){{end}}
FROM {{table .Schema .Table}}
WHERE regexp_like(concat_ws(' '{{range .Columns}}, {{name .}}{{end}}), {{literal .Pattern}})
LIMIT {{.Limit}}
