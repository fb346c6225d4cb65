SELECT sys_id, _raw_payload
FROM (
  SELECT sys_id, _raw_payload, row_number() OVER (PARTITION BY sys_id ORDER BY _seq DESC) AS age
  FROM `bronze_servicenow`.`u_item`
  WHERE sys_id IN ('<hex>')
) AS versions
WHERE age = 1 AND _raw_payload IS NOT NULL
