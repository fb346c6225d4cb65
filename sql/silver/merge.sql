-- A changed row is taken out and put in again, not updated: DuckDB would rewrite every
-- row group that an update touches, and to Delta's deletion vectors the two are the same.
-- There is no upper bound on the batches, so however late or often this runs, it writes what is newest.
MERGE INTO {{table .Silver .As}} AS t
USING (
  SELECT changed.*, steps._take_out
  FROM ({{include "silver/typed" .}}) AS changed
  CROSS JOIN (VALUES (true), (false)) AS steps(_take_out)
) AS s
ON t.sys_id = CASE WHEN s._take_out THEN s.sys_id END
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._take_out AND s._change <> 'delete' THEN
  INSERT (sys_id, {{range .Columns}}{{name .Name}}, {{end}}_unfit)
  VALUES (s.sys_id, {{range .Columns}}s.{{name .Name}}, {{end}}s._unfit)
