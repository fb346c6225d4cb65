-- Those of some values that other records have had in the same column.
SELECT DISTINCT value
FROM (SELECT {{template "erase.value" .Column}} AS value FROM {{table .Bronze .As}} WHERE lower(sys_id) NOT IN ({{literals .IDs}})) AS versions
WHERE value IN ({{literals .Values}})
