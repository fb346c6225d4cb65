-- Step 3 of 3: keep the keys whose rows are there, and forget the others.
MERGE INTO {{table "silver" "nowlake_keys"}} t
USING (
  WITH {{template "cmdb/with_found" .}}
  SELECT table_name, id, second_id, f.kind, f.mark
  FROM recorded k LEFT JOIN found f USING (table_name, id, second_id)
  WHERE k.source_name = {{literal .Source}} AND k.kind IS NULL
) s
ON t.source_name = {{literal .Source}} AND t.table_name = s.table_name AND t.id = s.id AND t.second_id = s.second_id
WHEN MATCHED AND s.mark IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET kind = s.kind, mark = s.mark, next_mark = NULL
