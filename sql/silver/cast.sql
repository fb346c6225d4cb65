{{/*
A column's value, or NULL if its text does not fit its type. The engines forgive different
things in a cast, so the text fits only if it has ServiceNow's own spelling.
*/}}
{{- $exact := printf "cast(%s AS STRING) = %s" .Cast .Text -}}
{{- $time := printf "CASE WHEN length(%s) = 19 AND %s THEN %s END" .Text $exact .Cast -}}
{{- if eq .Kind "boolean" -}}
  CASE WHEN {{.Text}} IN ('true', '1') THEN true WHEN {{.Text}} IN ('false', '0') THEN false END
{{- else if eq .Kind "integer" -}}
  CASE WHEN {{$exact}} THEN {{.Cast}} END
{{- else if eq .Kind "decimal" -}}
  CASE WHEN regexp_extract({{.Text}}, '^(-?[0-9]+([.][0-9]{1,10})?)', 1) = {{.Text}} THEN {{.Cast}} END
{{- else if eq .Kind "float" -}}
  CASE WHEN regexp_extract({{.Text}}, '^(-?[0-9]{1,200}([.][0-9]+)?([eE][-+]?[0-9]{1,2})?)', 1) = {{.Text}} THEN {{.Cast}} END
{{- else if eq .Kind "date" -}}
  CASE WHEN length({{.Text}}) = 10 AND {{$exact}} THEN {{.Cast}} END
{{- else if and (eq .Kind "timestamp") .Zone -}}
  to_utc_timestamp({{$time}}, {{literal .Zone}})
{{- else if eq .Kind "timestamp" -}}
  {{$time}}
{{- else if eq .Kind "time" -}}
  substr(cast({{$time}} AS STRING), 12, 8)
{{- else if eq .Kind "duration" -}}
  unix_timestamp({{$time}})
{{- else if eq .Kind "list" -}}
  split({{.Text}}, ',')
{{- else -}}
  {{.Text}}
{{- end}}
