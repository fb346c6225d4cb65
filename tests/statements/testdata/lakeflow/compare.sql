SELECT 'u_item' AS name, coalesce(sum(landed), 0) AS landed, count(CASE WHEN landed > 0 THEN sys_id END) AS landed_keys,
  coalesce(sum(held), 0) AS held, count(CASE WHEN landed > 0 AND held > 0 THEN 1 END) AS kept
FROM (
  SELECT sys_id, sum(landed) AS landed, sum(held) AS held
  FROM (
    SELECT sys_id, 1 AS landed, 0 AS held FROM `main`.`bronze_servicenow`.`u_item` WHERE `__END_AT` IS NULL
    UNION ALL SELECT sys_id, 0, 1 FROM `main`.`silver_servicenow`.`u_item`
  ) AS both_sides
  GROUP BY sys_id
) AS by_key
