ALTER TABLE `silver_servicenow`.`u_item` ADD COLUMN `tags` STRING[];
