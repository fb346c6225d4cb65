{{- /*
Everything that says "this application has that repository", as `mentions` for with_matches.
Follows with_records and with_devops. A claim's `story` is its evidence, between the application and the name.
`problem` is set where the application is not known.
*/ -}}
{{with .From.devops_applications -}}
devops_applications AS (
  SELECT sys_id, coalesce({{template "cmdb.name" .Fields.name}}, sys_id) AS name, {{template "cmdb.text" .Fields.application}} AS application_id,
    {{template "cmdb.text" .Fields.sdlc_component}} AS component_id, {{template "cmdb.updated" .}} AS updated_at
  FROM {{template "cmdb.from" .}}
),
{{end -}}
devops_owners AS (
  SELECT d.sys_id, d.application_id, d.sys_id AS records, d.updated_at, 'has the DevOps application ' || d.name || ', which has the repository' AS story
  FROM devops_applications d JOIN named_applications a ON a.application_id = d.application_id
  UNION ALL
  SELECT d.sys_id, c.application_id, c.records || ',' || d.sys_id, greatest(d.updated_at, c.updated_at),
    'has the SDLC component ' || coalesce(c.name, c.ci) || ', whose DevOps application ' || d.name || ' has the repository'
  FROM devops_applications d JOIN {{table .Schema "nowlake_components"}} c ON c.ci = d.component_id
  WHERE c.problem IS NULL AND c.distance <= 3 -- to depend on a component is not to own what it is built from
),
-- The file names an application by number, sys_id or name, in that order.
application_keys AS (
  SELECT spelling, count(DISTINCT application_id) AS namesakes, min(application_id) AS application_id
  FROM (
    SELECT *, min(priority) OVER (PARTITION BY spelling) AS best
    FROM (
      SELECT lower({{template "name.trim" "number"}}) AS spelling, 1 AS priority, application_id FROM named_applications
      UNION ALL SELECT lower(application_id), 2, application_id FROM named_applications
      UNION ALL SELECT lower({{template "name.trim" "name"}}), 3, application_id FROM named_applications
    ) spelt
  ) ranked
  WHERE priority = best
  GROUP BY spelling
),
mentions AS (
  SELECT 'field' AS origin, application_id, repository AS text, cast(NULL AS STRING) AS listed_id, true AS may_be_id,
    application_id AS records, updated_at, 'names in its own record the repository' AS story, cast(NULL AS STRING) AS problem
  FROM named_applications WHERE repository IS NOT NULL
  UNION ALL
  SELECT 'field', a.application_id, o.repository, NULL, true, o.sys_id, o.updated_at,
    'has a row of ' || {{literal .From.ownership.Name}} || ' that names the repository', NULL
  FROM ownership o JOIN named_applications a ON a.application_id = o.application_id WHERE o.repository IS NOT NULL
  UNION ALL
  SELECT 'list', if(k.namesakes = 1, k.application_id, NULL), coalesce(l.url, l.name),
    coalesce(l.repository_id, r.repository_id), false, '', cast(NULL AS TIMESTAMP), 'is named in the repository list beside',
    CASE WHEN k.namesakes > 1 THEN cast(k.namesakes AS STRING) || ' applications are named ' || l.application || '; put its number in the repository list'
      WHEN k.namesakes IS NULL THEN 'the repository list names ' || l.application || ', but no application has that name or number' END
  FROM {{table .Schema "nowlake_repository_list"}} l
  LEFT JOIN application_keys k ON k.spelling = lower({{template "name.trim" "l.application"}})
  -- A row is about the repository that has its full name, wherever its URL points.
  LEFT JOIN (
    SELECT lower(path) AS path, min(repository_id) AS repository_id FROM {{table .Schema "nowlake_repositories"}} GROUP BY lower(path) HAVING count(*) = 1
  ) r ON r.path = if(l.name LIKE '%/%', lower(l.name), NULL)
  WHERE l.application IS NOT NULL AND (k.namesakes IS NOT NULL OR NOT {{template "name.is_placeholder" "l.application"}})
  UNION ALL
  SELECT 'devops', d.application_id, r.text, NULL, false, d.records || ',' || r.sys_id, greatest(r.updated_at, d.updated_at), d.story, NULL
  FROM devops_repositories r JOIN devops_owners d ON d.sys_id = r.application
  UNION ALL
  SELECT origin, application_id, name, NULL, false, records, updated_at, story, problem FROM {{table .Schema "nowlake_components"}} WHERE name IS NOT NULL
)
