ALTER TABLE {{table .Silver .As}} ALTER COLUMN
{{- range $i, $column := .Columns}}{{if $i}},{{end}}
  {{name .Name}} COMMENT {{literal .Label}}
{{- end}}
