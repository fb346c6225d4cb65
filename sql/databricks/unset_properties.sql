ALTER TABLE {{table .Name.Schema .Name.Table}} UNSET TBLPROPERTIES IF EXISTS ({{literals .Keys}})
