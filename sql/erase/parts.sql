{{- /* The versions whose payload meets one of some searches. */ -}}
{{define "erase.suspects" -}}
_raw_payload IS NOT NULL AND (false
{{- range .}}
  OR regexp_like(_raw_payload, {{literal .Has}}){{with .HasNot}} AND NOT regexp_like(_raw_payload, {{literal .}}){{end}}
{{- end}})
{{- end}}

{{- /* One column of a payload, as text. */ -}}
{{define "erase.value"}}from_json(_raw_payload, {{literal (printf "%s STRING" (name .))}}).{{name .}}{{end}}
