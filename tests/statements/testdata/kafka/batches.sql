SELECT _seq, cast(sum(coalesce(length(_raw_payload), 0) + 300) AS BIGINT) AS weight
FROM `main`.`bronze_servicenow`.`u_item`
WHERE _seq > 1 AND _seq <= 3
GROUP BY _seq
ORDER BY _seq
