-- Step 1 of 3: record each key that is about to be written. Of two sources that want one, the first gets it.
MERGE INTO {{table "silver" "nowlake_keys"}} t
USING (
  WITH {{template "cmdb/with_records" .}},
  {{template "cmdb/with_open_links" .}},
  {{template "cmdb/with_plan" .}}
  SELECT table_name, id, second_id, mark, next_mark FROM plan WHERE is_due
) s
ON t.table_name = s.table_name AND t.id = s.id AND t.second_id = s.second_id
WHEN MATCHED AND t.source_name = {{literal .Source}} THEN UPDATE SET kind = NULL, mark = s.mark, next_mark = s.next_mark
WHEN NOT MATCHED THEN INSERT (source_name, table_name, id, second_id, kind, mark, next_mark)
  VALUES ({{literal .Source}}, s.table_name, s.id, s.second_id, NULL, s.mark, s.next_mark)
