SELECT * FROM `silver_servicenow`.`u_item` LIMIT 0
