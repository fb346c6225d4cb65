SELECT _seq, sys_id, _raw_payload, _row_hash
FROM {{table .Bronze .As}}
WHERE _seq BETWEEN {{.First}} AND {{.Last}} AND {{template "erase.suspects" .Suspects}}
{{- with .Limit}}
LIMIT {{.}}
{{- end}}
