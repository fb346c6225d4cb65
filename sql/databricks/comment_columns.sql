ALTER TABLE {{table .Silver .As}} ALTER COLUMN
{{- range $i, $column := .Labelled}}{{if $i}},{{end}}
  {{name .Name}} COMMENT {{literal .Label}}
{{- end}}
