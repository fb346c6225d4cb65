MERGE INTO {{table .Bronze .As}} AS t
USING (SELECT * FROM {{.Staged}}) AS s
ON t._seq BETWEEN {{.First}} AND {{.Last}} AND t._seq = s.seq AND t.sys_id = s.sys_id
WHEN MATCHED THEN UPDATE SET _raw_payload = s.payload, _row_hash = s.row_hash
