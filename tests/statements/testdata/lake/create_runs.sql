CREATE TABLE IF NOT EXISTS `bronze_servicenow`.`nowlake_runs` (
  run_id STRING,
  table_name STRING,
  started_at TIMESTAMP,
  seconds DOUBLE,
  outcome STRING,
  message STRING,
  rows_read BIGINT,
  rows_inserted BIGINT,
  rows_updated BIGINT,
  rows_removed BIGINT,
  rows_live BIGINT,
  rows_hidden BIGINT,
  requests BIGINT,
  retries BIGINT,
  audit_rows BIGINT,
  audit_requests BIGINT
)
