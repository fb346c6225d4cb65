ALTER TABLE {{table .Silver .As}} ADD COLUMNS (
{{- range $i, $_ := .Columns}}{{if $i}},{{end}}
  {{name .Name}} {{.Type}}
{{- end}}
)
