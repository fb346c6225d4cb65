-- Blanks the values of a history that no stored version of their source has any more.
MERGE INTO {{table .Schema .History}} t
USING (
  SELECT DISTINCT {{name .Column}} AS value FROM {{table .Schema .History}} WHERE {{name .Column}} LIKE {{literal .Like}}
  {{- range $from := .From}}{{range .Columns}}
  EXCEPT SELECT trim(BOTH {{template "cmdb.blank"}} FROM cast({{name .}} AS STRING)) FROM {{table $.Schema (print $from.As "_history")}}
  {{- end}}{{end}}
) s
ON t.{{name .Column}} = s.value
WHEN MATCHED THEN UPDATE SET {{name .Column}} = NULL
