{{range .Columns}}
COMMENT ON COLUMN {{table $.Silver $.As}}.{{name .Name}} IS {{literal .Label}};
{{- end}}
