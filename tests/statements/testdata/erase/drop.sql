DROP TABLE IF EXISTS `main`.`bronze_servicenow`.`u_item`
