COMMENT ON COLUMN `silver_servicenow`.`u_item`.`name` IS 'Name';
COMMENT ON COLUMN `silver_servicenow`.`u_item`.`size` IS 'Size';
COMMENT ON COLUMN `silver_servicenow`.`u_item`.`sys_class_name` IS 'Class';
COMMENT ON COLUMN `silver_servicenow`.`u_item`.`sys_created_on` IS 'Created';
COMMENT ON COLUMN `silver_servicenow`.`u_item`.`sys_mod_count` IS 'Updates';
COMMENT ON COLUMN `silver_servicenow`.`u_item`.`sys_updated_on` IS 'Updated';
COMMENT ON COLUMN `silver_servicenow`.`u_item`.`tags` IS 'Tags';
