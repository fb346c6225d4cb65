MERGE INTO `bronze_servicenow`.`u_item` AS t
USING (SELECT * FROM read_parquet('<file>')) AS s
ON t._seq BETWEEN 1 AND 3 AND t._seq = s.seq AND t.sys_id = s.sys_id
WHEN MATCHED THEN UPDATE SET _raw_payload = s.payload, _row_hash = s.row_hash
