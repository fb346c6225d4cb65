MERGE INTO {{table .Bronze "nowlake_state"}} AS t
USING (
  SELECT * FROM (VALUES
  {{- range $i, $row := .Rows}}{{if $i}},{{end}}
    ({{literal .Name}}, {{literal .JSON}})
  {{- end}}
  ) AS saved(name, state)
) AS s
ON t.name = s.name
-- A killed run's statement may arrive late, and must not undo its successor's.
WHEN MATCHED AND t.epoch <= {{.Epoch}} THEN UPDATE SET epoch = {{.Epoch}}, state = s.state
WHEN NOT MATCHED THEN INSERT (name, epoch, state) VALUES (s.name, {{.Epoch}}, s.state)
