CREATE OR REPLACE VIEW `bronze_servicenow`.`u_item_envelope` AS
SELECT sys_id, _raw_payload, _ingestion_timestamp, _source_system, _batch_id, _hwm_value, _change, _reason, _row_hash, _seq
FROM `bronze_servicenow`.`u_item`
