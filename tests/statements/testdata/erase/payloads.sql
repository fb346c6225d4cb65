SELECT _seq, sys_id, _raw_payload, _row_hash
FROM `bronze_servicenow`.`u_item`
WHERE _seq BETWEEN 0 AND <hex> AND _raw_payload IS NOT NULL AND (false
  OR regexp_like(_raw_payload, '(?i)ann(?:[^a-z0-9]|\\[a-z"/\\]|(?:\\u[0-9a-f]{4})+)example(?:[^a-z0-9]|\\[a-z"/\\]|(?:\\u[0-9a-f]{4})+)test|the second'))
LIMIT 10000
