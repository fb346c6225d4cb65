{{range .Columns}}
ALTER TABLE {{table $.Silver $.As}} ADD COLUMN {{name .Name}} {{if eq .Kind "list"}}STRING[]{{else}}{{.Type}}{{end}};
{{- end}}
