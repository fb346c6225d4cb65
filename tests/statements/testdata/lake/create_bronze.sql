CREATE TABLE IF NOT EXISTS `bronze_servicenow`.`u_item` (
  sys_id STRING,
  _raw_payload STRING USING COMPRESSION uncompressed,
  _ingestion_timestamp TIMESTAMP,
  _source_system STRING,
  _batch_id STRING,
  _hwm_value STRING,
  _change STRING,
  _reason STRING,
  _row_hash STRING,
  _seq BIGINT,
  _mod_count STRING
)
