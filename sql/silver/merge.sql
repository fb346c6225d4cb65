-- It has no upper bound on the batches, so however late or often it runs, it writes what is newest.
MERGE INTO {{table .Silver .As}} AS t
USING ({{include "silver/typed" .}}) AS s
ON t.sys_id = s.sys_id
WHEN MATCHED AND s._change = 'delete' THEN DELETE
WHEN MATCHED THEN UPDATE SET {{range .Columns}}{{name .Name}} = s.{{name .Name}}, {{end}}_unfit = s._unfit
WHEN NOT MATCHED AND s._change <> 'delete' THEN INSERT (sys_id, {{range .Columns}}{{name .Name}}, {{end}}_unfit)
  VALUES (s.sys_id, {{range .Columns}}s.{{name .Name}}, {{end}}s._unfit)
