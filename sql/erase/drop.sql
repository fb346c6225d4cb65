DROP {{.Kind}} IF EXISTS {{table .Schema .Table}}
