{{- /*
What should become of each key of the shared tables. Follows a wanted_<table> for each.
mark is that of our row as it is, and next_mark as it should be; NULL is no row.
Ours gives way as soon as another writer has a row of the same key.
*/ -}}
{{template "cmdb/with_found" .}},
wanted AS (
  {{- range $i, $_ := .Shared}}{{if $i}}
  UNION ALL{{end}}
  SELECT {{template "cmdb.row" .}}
  FROM wanted_{{.Name}} t
  {{- end}}
),
compared AS (
  SELECT table_name, id, second_id, k.source_name, f.mark, w.kind IS NOT NULL AS is_wanted,
    if(coalesce(k.source_name, {{literal .Source}}) = {{literal .Source}} AND (f.copies IS NULL OR f.copies = 1 AND f.own = 1),
      w.kind || '@' || if(table_name = 'app_repo_mapping', coalesce(f.stamp, w.stamp), w.stamp), NULL) AS next_mark,
    coalesce(k.kind IS NOT NULL AND f.kind = w.kind AND f.content = w.content, false) AS is_current,
    coalesce(f.own > 1, false) AS is_doubled
  FROM wanted w
  FULL JOIN found f USING (table_name, id, second_id)
  FULL JOIN recorded k USING (table_name, id, second_id)
),
plan AS (
  SELECT *, is_wanted AND next_mark IS NULL AS is_held,
    if(source_name IS NULL, next_mark IS NOT NULL, source_name = {{literal .Source}} AND (next_mark IS NULL OR NOT is_current)) AS is_due
  FROM compared
)
