{{- /* The platform's repositories, once each. One that is listed twice has its newest name. */ -}}
{{if .SameRepositories -}}
SELECT repository_id, full_name FROM {{table .Schema "nowlake_repositories"}} WHERE listed_in = 'silver.repositories'
{{- else -}}
SELECT repository_id, full_name
  FROM (
    SELECT cast(repository_id AS STRING) AS repository_id, cast(full_name AS STRING) AS full_name, row_number() OVER (PARTITION BY repository_id
      ORDER BY {{if index .Repositories "updated_at"}}updated_at DESC NULLS LAST, {{end}}full_name NULLS LAST) AS place
    FROM {{table "silver" "repositories"}}
    WHERE repository_id IS NOT NULL
  ) ranked
  WHERE place = 1
{{- end}}
