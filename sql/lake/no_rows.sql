SELECT * FROM {{table .Schema .Table}} LIMIT 0
