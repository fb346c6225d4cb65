DELETE FROM {{table .Bronze .As}} WHERE lower(sys_id) IN ({{literals .IDs}}) AND _reason IS DISTINCT FROM 'erased'
