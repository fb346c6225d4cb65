{{/*
A column per field, for the envelope rows that .From selects, with its .Carried columns after them.
Each payload is parsed once. The layers name fields by number, so that no name can clash with theirs.
*/}}
SELECT
  sys_id,
  {{- range .Columns}}
  {{.Value}} AS {{name (or .Renamed .Name)}},
  {{- end}}
  nullif(concat_ws(',', cast(NULL AS STRING)
  {{- range .Columns}}{{if .Checked}},
    CASE WHEN {{.Value}} IS NULL AND {{.Text}} IS NOT NULL THEN {{literal .Name}} END
  {{- end}}{{end}}), '') AS _unfit
  {{- range .Carried}},
  {{name .Name}}{{if .As}} AS {{name .As}}{{end}}
  {{- end}}
FROM (
  SELECT sys_id{{range .Carried}}, {{name .Name}}{{end}}
  {{- range .Columns}},
    {{include "silver/cast" .}} AS {{.Value}}{{if .Checked}}, {{.Text}}{{end}}
  {{- end}}
  FROM (
    SELECT sys_id{{range .Carried}}, {{name .Name}}{{end}}
    {{- range .Columns}},
      nullif(fields.{{name .Name}}, '') AS {{.Text}}
      {{- if .CastTo}}, try_cast(nullif(fields.{{name .Name}}, '') AS {{.CastTo}}) AS {{.Cast}}{{end}}
    {{- end}}
    FROM (
      SELECT sys_id{{range .Carried}}, {{name .Name}}{{end}}, from_json(_raw_payload, {{literal .Fields}}) AS fields
      FROM ({{include .From .}}) AS versions
    ) AS parsed
  ) AS texts
) AS typed
