{{/* How many rows of the typed table are not what Bronze makes of them. */}}
WITH wanted AS ({{include "silver/typed" .}}),
held AS (SELECT sys_id, {{range .Columns}}{{name .Name}}, {{end}}_unfit FROM {{table .Silver .As}})
SELECT count(DISTINCT sys_id) FROM (
  (SELECT * FROM wanted EXCEPT ALL SELECT * FROM held)
  UNION ALL
  (SELECT * FROM held EXCEPT ALL SELECT * FROM wanted)
) AS mismatches
