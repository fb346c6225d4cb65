{{- /* Expressions that the other files share. */ -}}

{{- /* The characters that people paste around a value unawares. */ -}}
{{define "cmdb.blank"}}{{literal " \t\r\n\u00a0\u200b\ufeff"}}{{end}}

{{- /* A typed table. One that is not copied has no rows. */ -}}
{{define "cmdb.from" -}}
{{if .As}}{{table .Schema .As}}{{else}}(SELECT '' AS sys_id WHERE false) absent{{end}}
{{- end}}

{{- /* The first of some columns that has a value, as text. */ -}}
{{define "cmdb.text" -}}
coalesce({{range .}}cast({{name .}} AS STRING), {{end}}cast(NULL AS STRING))
{{- end}}

{{- /* The same, where blanks alone are no value. */ -}}
{{define "cmdb.name" -}}
coalesce({{range .}}if(trim(BOTH {{template "cmdb.blank"}} FROM cast({{name .}} AS STRING)) = '', NULL, cast({{name .}} AS STRING)), {{end}}cast(NULL AS STRING))
{{- end}}

{{- /* The same, where a column may be typed as a fraction: 12345.00 was served as 12345. */ -}}
{{define "cmdb.code" -}}
coalesce({{range .}}if(regexp_like(lower(typeof({{name .}})), '^(decimal|double)'),
      regexp_replace(cast(try_cast(cast({{name .}} AS STRING) AS DECIMAL(38, 6)) AS STRING), '[.]?0+$', ''),
      cast({{name .}} AS STRING)), {{end}}cast(NULL AS STRING))
{{- end}}

{{- /* When a row last changed. A row with no stamp gets a time that stays put. */ -}}
{{define "cmdb.updated" -}}
coalesce({{range .Updated}}{{name .}}, {{end}}TIMESTAMP '1970-01-01 00:00:00')
{{- end}}

{{- /* Whether a person or team is still there. One that does not say so is. */ -}}
{{define "cmdb.active" -}}
coalesce(lower({{template "cmdb.text" .}}) IN ('true', '1'), true)
{{- end}}

{{- /* Whether a column, in any case, is one of a list that may be empty. */ -}}
{{define "cmdb.among" -}}
{{if .}}IN ({{literals .}}){{else}}IN (cast(NULL AS STRING)){{end}}
{{- end}}

{{- /* The rest describe a row t of a shared table. */ -}}

{{define "cmdb.id"}}t.{{name (index .Keys 0)}}{{end}}
{{define "cmdb.second_id"}}{{if .IsLinks}}t.repository_id{{else}}''{{end}}{{end}}
{{define "cmdb.kind"}}{{with .Kind}}coalesce(t.{{name .}}, ''){{else}}''{{end}}{{end}}
{{define "cmdb.stamp"}}{{with .Stamp}}coalesce(cast(unix_timestamp(t.{{name .}}) AS STRING), ''){{else}}''{{end}}{{end}}

{{- /* One form for the rows of all three tables, so that one query compares them. */ -}}
{{define "cmdb.row" -}}
{{literal .Name}} AS table_name, {{template "cmdb.id" .}} AS id, {{template "cmdb.second_id" .}} AS second_id,
    {{template "cmdb.kind" .}} AS kind, {{template "cmdb.stamp" .}} AS stamp,
    concat_ws(',', ''{{range .Changing}}{{if ne . $.Kind}},
      coalesce(md5(cast({{if $.IsTime .}}cast(t.{{name .}} AS TIMESTAMP){{else}}t.{{name .}}{{end}} AS STRING)), ''){{end}}{{end}}) AS content
{{- end}}
