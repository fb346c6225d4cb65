{{- if .Staged -}}
CREATE OR REPLACE TABLE {{table .Schema "nowlake_repository_list"}} AS
SELECT nullif(id, '') AS repository_id, nullif(name, '') AS name, nullif(url, '') AS url, archived, nullif(application, '') AS application,
  {{literal .Digest}} AS file_digest
FROM {{.Staged}}
{{- else -}}
DELETE FROM {{table .Schema "nowlake_repository_list"}}
{{- end}}
