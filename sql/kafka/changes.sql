{{/* The rows of some batches. With .AsOf, only those that no batch up to that one replaces. */}}
SELECT e._seq, e.sys_id, e._raw_payload, e._change, coalesce(e._reason, '') AS reason, coalesce(e._hwm_value, '') AS stamp,
  e._ingestion_timestamp, e._batch_id
FROM {{table .Schema .As}} AS e
{{- if .AsOf}}
ANTI JOIN (
  -- An insert follows no live row, so leaving inserts out keeps this side small.
  SELECT sys_id, _seq FROM {{table .Schema .As}} WHERE _seq > {{.After}} AND _seq <= {{.AsOf}} AND _change <> 'insert'
) AS later ON later.sys_id = e.sys_id AND later._seq > e._seq
{{- end}}
WHERE e._seq > {{.After}} AND e._seq <= {{.UpTo}}
