CREATE TABLE IF NOT EXISTS {{table .Bronze .As}} (
  sys_id STRING,
  _raw_payload STRING {{include "engine/long_text" .}},
  _ingestion_timestamp TIMESTAMP,
  _source_system STRING,
  _batch_id STRING,
  _hwm_value STRING,
  _change STRING,
  _reason STRING,
  _row_hash STRING,
  _seq BIGINT,
  _mod_count STRING
) {{include "engine/record_table_options" "sys_id,_seq,_ingestion_timestamp,_batch_id,_change"}}
