SELECT count(*) FROM `main`.`bronze_servicenow`.`u_item` WHERE _seq = 2 AND sys_id = 'a1' AND _row_hash = 'b2'
