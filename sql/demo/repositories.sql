-- What a source-control connector would have written.
CREATE TABLE silver.repositories AS
SELECT repository_id, full_name, 'main' AS default_branch, cast(current_timestamp AS TIMESTAMP) AS updated_at
FROM (VALUES
{{- range $i, $repository := .}}{{if $i}},{{end}}
  ({{literal .ID}}, {{literal .FullName}})
{{- end}}
) AS listed(repository_id, full_name)
