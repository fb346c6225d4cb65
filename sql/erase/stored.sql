SELECT DISTINCT sys_id FROM {{table .Bronze .As}} WHERE sys_id IN ({{literals .IDs}}) AND _reason IS DISTINCT FROM 'erased'
