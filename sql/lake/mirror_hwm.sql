MERGE INTO {{table "silver" "hwm"}} AS t
USING (
  SELECT * FROM (VALUES
  {{- range $i, $mark := .Marks}}{{if $i}},{{end}}
    ({{literal .Table}}, {{literal .Value}})
  {{- end}}
  ) AS marks(subkey, mark)
) AS s
ON t.`key` = {{literal .Source}} AND t.subkey = s.subkey
WHEN MATCHED AND t.`value` <> s.mark THEN UPDATE SET `value` = s.mark, updated_at = TIMESTAMP {{literal .Now}}
WHEN NOT MATCHED THEN INSERT (`key`, subkey, `value`, updated_at) VALUES ({{literal .Source}}, s.subkey, s.mark, TIMESTAMP {{literal .Now}})
