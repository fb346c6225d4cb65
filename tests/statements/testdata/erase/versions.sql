-- Every version of some records, whatever the case of their keys, less the removal that an erasure leaves.
SELECT sys_id, _raw_payload FROM `bronze_servicenow`.`u_item` WHERE lower(sys_id) IN ('<hex>') AND _reason IS DISTINCT FROM 'erased'
