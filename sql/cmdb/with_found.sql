{{- /*
What the shared tables hold, a row for each key, and whether this source wrote it.

A recorded key is not proof: another writer may add a row with the same key, also
between a crash and the next run. So the record keeps the row's mark, which is its
kind (a link's source) and its time. While a write is under way, only a row with the
mark from before or after it is ours. Once settled, so is the key's only row if it
is of the same kind, since the platform's linker refreshes linked_at in place.
*/ -}}
recorded AS (
  SELECT * FROM {{table "silver" "nowlake_keys"}}
  WHERE table_name IN ({{range $i, $_ := .Shared}}{{if $i}}, {{end}}{{literal .Name}}{{end}})
),
stored AS (
  {{- range $i, $_ := .Shared}}{{if $i}}
  UNION ALL{{end}}
  SELECT {{template "cmdb.row" .}}
  FROM {{table "silver" .Name}} t
  {{- end}}
),
found AS (
  SELECT table_name, id, second_id, count(*) AS copies, count_if(ours) AS own,
    max(if(ours, kind || '@' || stamp, NULL)) AS mark,
    max(if(ours, kind, NULL)) AS kind, max(if(ours, stamp, NULL)) AS stamp, max(if(ours, content, NULL)) AS content
  FROM (
    SELECT s.*, coalesce(k.source_name = {{literal .Source}} AND (s.kind || '@' || s.stamp IN (k.mark, k.next_mark)
      OR s.kind = k.kind AND count(*) OVER (PARTITION BY s.table_name, s.id, s.second_id) = 1), false) AS ours
    FROM stored s
    LEFT JOIN recorded k ON k.table_name = s.table_name AND k.id = s.id AND k.second_id = s.second_id
  ) judged
  GROUP BY table_name, id, second_id
)
