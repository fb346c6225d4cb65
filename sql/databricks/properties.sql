SHOW TBLPROPERTIES {{table .Schema .Table}}
