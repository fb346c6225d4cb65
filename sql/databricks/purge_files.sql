VACUUM {{table .Schema .Table}}
