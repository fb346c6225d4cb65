MERGE INTO `bronze_servicenow`.`nowlake_runs` AS t
USING (
  SELECT * FROM (VALUES
    ('<run>', 'u_item', TIMESTAMP '<time>', cast(<seconds> AS DOUBLE),
     'complete', '', 0, 0, 0, 1, 1, 0,
     0, 0, 0, 0)
  ) AS logged(run_id, table_name, started_at, seconds, outcome, message, rows_read, rows_inserted, rows_updated, rows_removed,
    rows_live, rows_hidden, requests, retries, audit_rows, audit_requests)
) AS s
ON t.run_id = s.run_id AND t.table_name = s.table_name AND t.started_at = s.started_at
WHEN NOT MATCHED THEN INSERT (run_id, table_name, started_at, seconds, outcome, message, rows_read, rows_inserted, rows_updated,
  rows_removed, rows_live, rows_hidden, requests, retries, audit_rows, audit_requests)
VALUES (s.run_id, s.table_name, s.started_at, s.seconds, s.outcome, nullif(s.message, ''), s.rows_read, s.rows_inserted, s.rows_updated,
  s.rows_removed, s.rows_live, s.rows_hidden, s.requests, s.retries, s.audit_rows, s.audit_requests)
