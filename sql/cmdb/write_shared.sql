-- Step 2 of 3: write what was recorded, and nothing else. A new row is not added
-- if another writer has taken its key meanwhile.
{{$table := index .Shared 0 -}}
MERGE INTO {{table "silver" $table.Name}} t
USING (
  WITH {{template "cmdb/with_records" .}},
  {{template "cmdb/with_open_links" .}},
  writes AS ({{template "cmdb/pending_writes" .}})
  SELECT k.id, k.second_id, k.mark, k.write_action{{range $table.Columns}}, t.{{name .}}{{end}}
  FROM writes k
  LEFT JOIN wanted_{{$table.Name}} t ON {{template "cmdb.id" $table}} = k.id AND {{template "cmdb.second_id" $table}} = k.second_id
  WHERE k.table_name = {{literal $table.Name}}
) s
{{with $table -}}
ON {{template "cmdb.id" .}} = s.id AND {{template "cmdb.second_id" .}} = s.second_id
  AND (s.write_action = 'insert' OR s.mark = {{template "cmdb.kind" .}} || '@' || {{template "cmdb.stamp" .}})
WHEN MATCHED AND s.write_action = 'delete' THEN DELETE
{{- with .Changing}}
WHEN MATCHED AND s.write_action = 'update' THEN UPDATE SET {{range $i, $_ := .}}{{if $i}}, {{end}}{{name .}} = s.{{name .}}{{end}}
{{- end}}
WHEN NOT MATCHED AND s.write_action = 'insert' THEN
  INSERT ({{range $i, $_ := .Columns}}{{if $i}}, {{end}}{{name .}}{{end}})
  VALUES ({{range $i, $_ := .Columns}}{{if $i}}, {{end}}s.{{name .}}{{end}})
{{- end}}
