SELECT DISTINCT sys_id FROM {{table .Bronze .As}} WHERE lower(sys_id) IN ({{literals .IDs}})
