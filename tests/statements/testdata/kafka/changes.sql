SELECT e._seq, e.sys_id, e._raw_payload, e._change, coalesce(e._reason, '') AS reason, coalesce(e._hwm_value, '') AS stamp,
  e._ingestion_timestamp, e._batch_id
FROM `main`.`bronze_servicenow`.`u_item` AS e
ANTI JOIN (
  -- An insert follows no live row, so leaving inserts out keeps this side small.
  SELECT sys_id, _seq FROM `main`.`bronze_servicenow`.`u_item` WHERE _seq > 1 AND _seq <= 2 AND _change <> 'insert'
) AS later ON later.sys_id = e.sys_id AND later._seq > e._seq
WHERE e._seq > 1 AND e._seq <= 3
