ALTER TABLE `main`.`silver_servicenow`.`u_item` ALTER COLUMN
  `size` COMMENT 'A label'
