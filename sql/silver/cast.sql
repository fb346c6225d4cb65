{{/*
Text as its column's type, or NULL if it does not fit. The engines forgive different
things in a cast, so a value fits only if it has ServiceNow's own spelling.
*/}}
{{- $text := .Text -}}
{{- $time := printf "CASE WHEN length(%[1]s) = 19 AND cast(try_cast(%[1]s AS TIMESTAMP) AS STRING) = %[1]s THEN try_cast(%[1]s AS TIMESTAMP) END" $text -}}
{{- if eq .Kind "boolean" -}}
  CASE WHEN {{$text}} IN ('true', '1') THEN true WHEN {{$text}} IN ('false', '0') THEN false END
{{- else if eq .Kind "integer" -}}
  CASE WHEN cast(try_cast({{$text}} AS BIGINT) AS STRING) = {{$text}} THEN try_cast({{$text}} AS BIGINT) END
{{- else if eq .Kind "decimal" -}}
  CASE WHEN regexp_extract({{$text}}, '^(-?[0-9]+([.][0-9]{1,10})?)', 1) = {{$text}} THEN try_cast({{$text}} AS DECIMAL(38, 10)) END
{{- else if eq .Kind "float" -}}
  CASE WHEN regexp_extract({{$text}}, '^(-?[0-9]{1,200}([.][0-9]+)?([eE][-+]?[0-9]{1,2})?)', 1) = {{$text}} THEN try_cast({{$text}} AS DOUBLE) END
{{- else if eq .Kind "date" -}}
  CASE WHEN length({{$text}}) = 10 AND cast(try_cast({{$text}} AS DATE) AS STRING) = {{$text}} THEN try_cast({{$text}} AS DATE) END
{{- else if and (eq .Kind "timestamp") .Zone -}}
  to_utc_timestamp({{$time}}, {{literal .Zone}})
{{- else if eq .Kind "timestamp" -}}
  {{$time}}
{{- else if eq .Kind "time" -}}
  substr(cast({{$time}} AS STRING), 12, 8)
{{- else if eq .Kind "duration" -}}
  unix_timestamp({{$time}})
{{- else if eq .Kind "list" -}}
  split({{$text}}, ',')
{{- else -}}
  {{$text}}
{{- end}}
