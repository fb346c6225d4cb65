SELECT 'u_item' AS name, coalesce(max(_seq), 0) AS seq, count(*) AS stored, count(CASE WHEN _seq <= 1 THEN 1 END) AS known
FROM `bronze_servicenow`.`u_item`
