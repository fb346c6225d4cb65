ALTER TABLE {{table .Name.Schema .Name.Table}} SET TBLPROPERTIES (
{{- $comma := ""}}{{range $key, $value := .Properties}}{{$comma}}{{literal $key}} = {{literal $value}}{{$comma = ", "}}{{end -}}
)
