SELECT count(*) FROM {{table .Schema .Table}}
