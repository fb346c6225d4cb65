-- A MERGE, not an INSERT, so that a statement sent twice adds nothing.
MERGE INTO {{table .Bronze .As}} AS t
USING (SELECT * FROM {{.Staged}}) AS s
ON t._seq = {{.Seq}} AND t.sys_id = s.sys_id
WHEN NOT MATCHED THEN INSERT
  (sys_id, _raw_payload, _ingestion_timestamp, _source_system, _batch_id, _hwm_value, _change, _reason, _row_hash, _seq, _mod_count)
VALUES (
  s.sys_id, nullif(s.payload, ''), TIMESTAMP {{literal .Now}}, {{literal .Source}}, {{literal .Run}}, nullif(s.stamp, ''),
  s.change, nullif(s.reason, ''), nullif(s.row_hash, ''), {{.Seq}}, nullif(s.mod_count, '')
)
