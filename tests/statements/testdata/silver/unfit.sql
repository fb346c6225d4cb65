SELECT 'u_item' AS name, _unfit, count(*) AS row_count FROM `silver_servicenow`.`u_item` WHERE _unfit IS NOT NULL GROUP BY _unfit
