SELECT * FROM (SELECT 0 AS query_number, sys_id, coalesce(_hwm_value, '') AS stamp, coalesce(_mod_count, '') AS mod_count, _row_hash
FROM (
  SELECT sys_id, _hwm_value, _mod_count, _row_hash, _change, row_number() OVER (PARTITION BY sys_id ORDER BY _seq DESC) AS age
  FROM `bronze_servicenow`.`u_item`
  WHERE false
    OR (true)
) AS versions
WHERE age = 1 AND _change <> 'delete') AS live ORDER BY lower(sys_id)
