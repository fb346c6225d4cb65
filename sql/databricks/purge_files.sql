VACUUM {{table .Name.Schema .Name.Table}} {{.Mode}}
