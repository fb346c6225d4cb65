{{- /* The repositories that the instance lists. A URL that stops short of a repository is the tool's own. */ -}}
{{with .From.devops_repositories -}}
devops_repositories AS (
  SELECT sys_id, application, updated_at, if(regexp_like(url, '[^/][/:][^/]+/[^/]'), url, name) AS text
  FROM (
    SELECT sys_id, {{template "cmdb.name" .Fields.name}} AS name, {{template "cmdb.name" .Fields.url}} AS url,
      {{template "cmdb.text" .Fields.application}} AS application, {{template "cmdb.updated" .}} AS updated_at
    FROM {{template "cmdb.from" .}}
  ) mapped
)
{{- end -}}
