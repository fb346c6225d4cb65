-- The records that have had one of some values in a column, in any case.
SELECT DISTINCT lower(sys_id) AS id, value
FROM (SELECT sys_id, lower(trim({{template "erase.value" .Column}})) AS value FROM {{table .Bronze .As}}) AS versions
WHERE value IN ({{literals .Values}})
