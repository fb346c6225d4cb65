{{- /* The links that the CMDB gives now, and what gives none. Follows with_records. */ -}}
{{template "cmdb/with_repositories" .}},
paths AS (SELECT repository_id, lower({{template "cmdb.path" "full_name"}}) AS path FROM known_repositories),
last_parts AS (
  SELECT split_part(path, '/', -1) AS last_part, count(*) AS bearers,
    if(count(*) = 1, min(repository_id),
      min(if(path = lower({{literal .Organization}}) || '/' || split_part(path, '/', -1), repository_id, NULL))) AS repository_id
  FROM paths
  GROUP BY split_part(path, '/', -1)
),
{{with .From.relationships -}}
relationships AS (
  SELECT {{template "cmdb.text" .Fields.parent}} AS parent,
    {{template "cmdb.text" .Fields.child}} AS child,
    {{template "cmdb.updated" .}} AS updated_at
  FROM {{template "cmdb.from" .}}
),
{{end}}{{with .From.components -}}
components AS (
  SELECT sys_id, name, {{template "cmdb.path" "name"}} AS path
  FROM (SELECT sys_id, {{template "cmdb.name" .Fields.name}} AS name FROM {{template "cmdb.from" .}}) named
),
{{end -}}
children AS (
  SELECT a.application_id, a.name AS application_name, c.sys_id AS component_id, c.name, r.updated_at, l.bearers,
    coalesce(p.repository_id, l.repository_id
      {{- with .Organization}},
      if(l.bearers IS NULL AND c.path <> '' AND NOT regexp_like(c.path, '[^A-Za-z0-9._-]'), {{literal .}} || '/' || c.path, NULL)
      {{- end}}) AS repository_id
  FROM relationships r
  JOIN named_applications a ON a.application_id = r.parent
  JOIN components c ON c.sys_id = r.child
  LEFT JOIN paths p ON p.path = lower(c.path)
  LEFT JOIN last_parts l ON l.last_part = lower(c.path)
),
grounds AS (
  SELECT application_id, repository_id, 1 AS priority, 'u_repository_id' AS link_source, updated_at FROM named_applications
  UNION ALL
  SELECT a.application_id, o.repository_id, 1, 'u_repository_id', o.updated_at
  FROM ownership o JOIN named_applications a ON a.application_id = o.application_id
  UNION ALL
  SELECT application_id, repository_id, 2, 'cmdb_rel_ci', updated_at FROM children
  {{- if .NameMatch}}
  UNION ALL
  SELECT a.application_id, r.repository_id, 3, 'name_match', a.updated_at
  FROM known_repositories r
  JOIN named_applications a ON a.app_code = regexp_extract(r.full_name, '(?:^|[^A-Za-z0-9])([0-9]{5})(?:[^A-Za-z0-9]|$)', 1)
  {{- end}}
),
links AS (
  SELECT application_id, repository_id, link_source, updated_at AS linked_at
  FROM (
    SELECT *, row_number() OVER (PARTITION BY application_id, repository_id ORDER BY priority, updated_at) AS place
    FROM grounds WHERE repository_id IS NOT NULL
  ) ranked
  WHERE place = 1
),
-- Links that began, ended or changed their source since the history was written.
link_changes AS (
  SELECT application_id, repository_id, l.link_source, h.link_source AS old_source, h.valid_from AS old_from,
    coalesce(h.linked_at, l.linked_at) AS linked_at
  FROM links l
  FULL JOIN (SELECT * FROM {{table .Schema "app_repo_mapping_history"}} WHERE valid_to IS NULL) h USING (application_id, repository_id)
  WHERE l.link_source IS DISTINCT FROM h.link_source
),
rejects AS (
  SELECT 'application' AS kind, application_id AS id, name, cast(NULL AS STRING) AS repository, 'it has no name' AS reason
  FROM all_applications WHERE name IS NULL
  UNION ALL
  SELECT 'team', team_id, name, NULL, 'it has no name' FROM all_teams WHERE name IS NULL
  UNION ALL
  SELECT DISTINCT 'link', application_id, application_name, name,
    CASE WHEN name IS NULL THEN 'component ' || component_id || ' has no name'
      WHEN bearers > 1 THEN cast(bearers AS STRING) || ' repositories have this name'
      ELSE 'no repository has this name' END
  FROM children WHERE repository_id IS NULL
  UNION ALL
  SELECT DISTINCT 'ownership', o.application_id, cast(NULL AS STRING), o.repository_id, 'no application has this id'
  FROM ownership o LEFT JOIN all_applications a ON a.application_id = o.application_id
  WHERE a.application_id IS NULL
)
