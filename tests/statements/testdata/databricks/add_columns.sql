ALTER TABLE `main`.`silver_servicenow`.`u_item` ADD COLUMNS (
  `size` BIGINT
)
