SELECT count(*) FROM `main`.`bronze_servicenow`.`u_item`
