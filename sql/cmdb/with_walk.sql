{{- /*
Which applications each component belongs to, by cmdb_rel_ci. Follows with_records.

Depending on something is not owning it, so a CI belongs to the applications that are nearest:

  1  it contains or consumes the CI
  2  it uses the CI
  3  the CI is right below one of its services
  4  it has any other relationship to the CI
  5+ the CI is further below one of its services

Only 1 and 2 make a service an application's own. The walk never enters an application or a service that one has
claimed, and goes on only below a CI that belongs to one application alone.
*/ -}}
{{with .From.relationship_types -}}
relationship_types AS (SELECT sys_id, {{template "cmdb.text" .Fields.name}} AS name FROM {{template "cmdb.from" .}}),
{{end}}{{with .From.relationships -}}
relationships AS (
  SELECT sys_id, {{template "cmdb.text" .Fields.parent}} AS parent, {{template "cmdb.text" .Fields.child}} AS child,
    {{template "cmdb.text" .Fields.type}} AS type, {{template "cmdb.updated" .}} AS updated_at
  FROM {{template "cmdb.from" .}}
),
{{end}}{{with .From.services -}}
services AS (SELECT sys_id, {{template "cmdb.name" .Fields.name}} AS name FROM {{template "cmdb.from" .}}),
{{end}}{{with .From.components -}}
components AS (
  SELECT sys_id, name, false AS is_sdlc,
    -- Discovery makes subclasses such as cmdb_ci_nginx_web_server, and signs what it finds.
    coalesce(class LIKE 'cmdb%' AND class <> {{literal .Name}}, false)
      OR coalesce(NOT regexp_like(lower(source), '^(manual|import)'), found_at IS NOT NULL) AS is_discovered
  FROM (
    SELECT sys_id, {{template "cmdb.name" .Fields.name}} AS name, {{template "cmdb.text" .Fields.class}} AS class,
      {{template "cmdb.name" .Fields.discovery_source}} AS source, {{template "cmdb.text" .Fields.discovered_at}} AS found_at
    FROM {{template "cmdb.from" .}}
  ) mapped
{{- end}}{{with .From.sdlc_components}}
  UNION ALL
  SELECT sys_id, {{template "cmdb.name" .Fields.name}}, true, false FROM {{template "cmdb.from" .}}
),
{{end -}}
-- The type is a reference, but some tools write its name there.
children AS (
  SELECT *, CASE WHEN verb IN ('contains', 'consumes') THEN 1 WHEN verb = 'uses' THEN 2 ELSE 4 END AS distance
  FROM (
    SELECT r.parent AS application_id, r.child AS ci, r.sys_id AS records, r.updated_at,
      lower(split_part(coalesce(t.name, if(r.type LIKE '%::%', r.type, 'is related to')), '::', 1)) AS verb
    FROM relationships r
    JOIN named_applications a ON a.application_id = r.parent
    LEFT JOIN relationship_types t ON t.sys_id = r.type
  ) typed
),
service_claims AS (
  SELECT ci, application_id, distance, records, updated_at
  FROM (SELECT c.*, min(distance) OVER (PARTITION BY ci) AS nearest FROM children c JOIN services s ON s.sys_id = c.ci WHERE distance <= 2) ranked
  WHERE distance = nearest
),
own_services AS (
  SELECT ci, count(DISTINCT application_id) AS claimants, min(application_id) AS application_id, min(records) AS records, min(updated_at) AS updated_at
  FROM service_claims GROUP BY ci
),
steps AS (
  SELECT r.sys_id, r.parent, r.child, r.updated_at
  FROM relationships r
  LEFT JOIN (SELECT application_id AS ci FROM all_applications UNION SELECT ci FROM own_services) closed ON closed.ci = r.child
  WHERE closed.ci IS NULL
),
-- A walk has a row for each CI that it has met. application_id is NULL where it may not go on.
-- records starts with the service, and lists the relationships that lead to the CI.
walk_0 AS (
  SELECT ci, 0 AS depth, if(claimants = 1, application_id, NULL) AS application_id, ci || ',' || records AS records, updated_at
  FROM own_services
),
held AS (
  SELECT ci, if(min(application_id) = max(application_id), min(application_id), '') AS application_id
  FROM children WHERE distance <= 2 GROUP BY ci
),
inner_steps AS (
  SELECT s.*, h.application_id AS holder
  FROM steps s
  JOIN (SELECT DISTINCT parent FROM relationships) p ON p.parent = s.child
  LEFT JOIN held h ON h.ci = s.child
),
{{range .Walks -}}
walk_{{.Depth}} AS (
  SELECT ci, depth, if(min(application_id) = max(application_id), min(application_id), NULL) AS application_id,
    min(records) AS records, min(updated_at) AS updated_at
  FROM (
    SELECT *, min(depth) OVER (PARTITION BY ci) AS nearest
    FROM (
      SELECT * FROM walk_{{.Before}}
      UNION ALL
      SELECT s.child, {{.Depth}}, w.application_id, w.records || ',' || s.sys_id, greatest(w.updated_at, s.updated_at)
      FROM walk_{{.Before}} w JOIN inner_steps s ON s.parent = w.ci
      WHERE w.depth = {{.Before}} AND w.application_id = coalesce(s.holder, w.application_id)
    ) met
  ) ranked
  WHERE depth = nearest
  GROUP BY ci, depth
),
{{end -}}
reached AS (
  SELECT c.application_id, c.ci, c.distance, c.records, c.updated_at, c.verb, 0 AS depth FROM children c
  UNION ALL
  SELECT w.application_id, s.child, if(w.depth = 0, 3, 4 + w.depth), w.records || ',' || s.sys_id, greatest(w.updated_at, s.updated_at), NULL, w.depth + 1
  FROM walk_{{len .Walks}} w JOIN steps s ON s.parent = w.ci
  WHERE w.application_id IS NOT NULL
),
component_owners AS (
  SELECT r.application_id, r.ci, r.records || ',' || r.ci AS records, r.updated_at, r.depth, r.verb, r.distance,
    c.name, c.is_sdlc, c.is_discovered, r.distance = min(r.distance) OVER (PARTITION BY r.ci) AS is_nearest
  FROM reached r JOIN components c ON c.sys_id = r.ci
)
