SHOW TBLPROPERTIES `main`.`bronze_servicenow`.`u_item`
