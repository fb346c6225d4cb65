DELETE FROM `bronze_servicenow`.`u_item` WHERE lower(sys_id) IN ('<hex>') AND _reason IS DISTINCT FROM 'erased'
