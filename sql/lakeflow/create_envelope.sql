{{- /*
A table that Lakeflow landed, in the form of direct mode's envelope: each value as the
Table API spells it. Lakeflow keeps no deleted row, batch or time of arrival, so every
row is a first version. The view keeps the UTC of the session that creates it.
*/ -}}
{{define "lakeflow.served" -}}
{{if eq .Type "STRUCT"}}{{name .Name}}.value
{{- else if eq .Type "TIMESTAMP"}}date_format({{name .Name}}, 'yyyy-MM-dd HH:mm:ss')
{{- else if eq .Type "DECIMAL"}}regexp_replace(cast({{name .Name}} AS STRING), '([.][0-9]*[1-9])0+$|[.]0+$', '$1')
{{- else}}cast({{name .Name}} AS STRING){{end}}
{{- end}}
CREATE OR REPLACE VIEW {{table .Bronze .Envelope}} AS
SELECT sys_id, _raw_payload, _stamp AS _ingestion_timestamp, {{literal .Source}} AS _source_system, 'lakeflow' AS _batch_id,
  date_format(_stamp, 'yyyy-MM-dd HH:mm:ss') AS _hwm_value, 'insert' AS _change, cast(NULL AS STRING) AS _reason,
  md5(_raw_payload) AS _row_hash, cast(0 AS BIGINT) AS _seq
FROM (
  SELECT sys_id, try_cast({{with .Stamp}}{{name .}}{{else}}NULL{{end}} AS TIMESTAMP) AS _stamp,
    to_json(named_struct(
    {{- range $i, $column := .Landed}}{{if $i}},{{end}}
      {{literal .Name}}, coalesce({{template "lakeflow.served" .}}, '')
    {{- end}}
    )) AS _raw_payload
  FROM {{template "lakeflow.current" .}}
) AS landed
