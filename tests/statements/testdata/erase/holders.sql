-- The records that have had one of some values in a column, in any case.
SELECT DISTINCT lower(sys_id) AS id, value
FROM (SELECT sys_id, lower(trim(from_json(_raw_payload, '`email` STRING').`email`)) AS value FROM `main`.`bronze_servicenow`.`u_item`) AS versions
WHERE value IN ('ann@example.test')
