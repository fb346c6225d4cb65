CREATE OR REPLACE VIEW `main`.`bronze_servicenow`.`u_item_envelope` AS
SELECT sys_id, _raw_payload, _stamp AS _ingestion_timestamp, 'servicenow' AS _source_system, 'lakeflow' AS _batch_id,
  date_format(_stamp, 'yyyy-MM-dd HH:mm:ss') AS _hwm_value, 'insert' AS _change, cast(NULL AS STRING) AS _reason,
  md5(_raw_payload) AS _row_hash, cast(0 AS BIGINT) AS _seq
FROM (
  SELECT sys_id, try_cast(`sys_updated_on` AS TIMESTAMP) AS _stamp,
    to_json(named_struct(
      'name', coalesce(cast(`name` AS STRING), ''),
      'owner', coalesce(`owner`.value, ''),
      'cost', coalesce(regexp_replace(cast(`cost` AS STRING), '([.][0-9]*[1-9])0+$|[.]0+$', '$1'), ''),
      'sys_updated_on', coalesce(date_format(`sys_updated_on`, 'yyyy-MM-dd HH:mm:ss'), '')
    )) AS _raw_payload
  FROM `main`.`bronze_servicenow`.`u_item` WHERE `__END_AT` IS NULL
) AS landed
