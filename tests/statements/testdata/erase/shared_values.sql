-- Those of some values that other records have had in the same column.
SELECT DISTINCT value
FROM (SELECT from_json(_raw_payload, '`name` STRING').`name` AS value FROM `bronze_servicenow`.`u_item` WHERE lower(sys_id) NOT IN ('<hex>')) AS versions
WHERE value IN ('the second')
