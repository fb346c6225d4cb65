CREATE OR REPLACE VIEW {{table .Bronze .Envelope}} AS
SELECT sys_id, _raw_payload, _ingestion_timestamp, _source_system, _batch_id, _hwm_value, _change, _reason, _row_hash, _seq
FROM {{table .Bronze .As}}
