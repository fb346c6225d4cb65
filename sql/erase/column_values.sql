SELECT DISTINCT value
FROM (SELECT {{template "erase.value" .Column}} AS value FROM {{table .Bronze .As}}) AS versions
WHERE value <> ''
ORDER BY value
LIMIT {{.Limit}}
