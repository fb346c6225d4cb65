SELECT DISTINCT value
FROM (SELECT from_json(_raw_payload, '`email` STRING').`email` AS value FROM `bronze_servicenow`.`u_item`) AS versions
WHERE value <> ''
ORDER BY value
LIMIT 1000
