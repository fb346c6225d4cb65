SELECT count(*) AS stored, coalesce(max(CASE WHEN _seq = 3 THEN _batch_id END), '') AS run
FROM `main`.`bronze_servicenow`.`u_item`
WHERE _seq <= 3
