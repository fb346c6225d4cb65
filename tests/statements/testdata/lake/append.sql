-- A MERGE, not an INSERT, so that a statement sent twice adds nothing.
MERGE INTO `bronze_servicenow`.`u_item` AS t
USING (SELECT * FROM read_parquet('<file>')) AS s
ON t._seq = 1 AND t.sys_id = s.sys_id
WHEN NOT MATCHED THEN INSERT
  (sys_id, _raw_payload, _ingestion_timestamp, _source_system, _batch_id, _hwm_value, _change, _reason, _row_hash, _seq, _mod_count)
VALUES (
  s.sys_id, nullif(s.payload, ''), TIMESTAMP '<time>', 'servicenow', '<run>', nullif(s.stamp, ''),
  s.change, nullif(s.reason, ''), nullif(s.row_hash, ''), 1, nullif(s.mod_count, '')
)
