{{- /*
Which applications each component belongs to, by cmdb_rel_ci.

Depending on something is not owning it, so a CI belongs to the applications that are nearest:

  1  it contains or consumes the CI
  2  it uses the CI
  3  the CI is right below one of its services
  4  it has any other relationship to the CI
  5+ the CI is further below one of its services

Only 1 and 2 make a service an application's own. The walk never enters an application or a service that one has
claimed, nor one that only other applications depend on. It goes on only below a CI that belongs to one
application alone.

Each WITH item is named as few times as it can be, since Spark plans it again for each.
*/ -}}
CREATE OR REPLACE TABLE {{table .Schema "nowlake_components"}} {{include "engine/record_table_options" "inputs"}} AS
WITH {{template "cmdb/with_records" .}},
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
all_components AS (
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
-- Discovery names most of what it finds software@host, which is no repository.
components AS (SELECT * FROM all_components WHERE NOT is_discovered OR name LIKE '%/%' OR name NOT LIKE '%@%'),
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
-- The CIs that an application contains, consumes or uses, and the services that it has any relationship to.
-- application_id is NULL if several are equally near.
claimed AS (
  SELECT ci, if(min(application_id) = max(application_id), min(application_id), NULL) AS application_id, min(records) AS records, min(updated_at) AS updated_at,
    max(s.sys_id) IS NOT NULL AND min(distance) <= 2 AS is_service
  FROM (SELECT *, min(distance) OVER (PARTITION BY ci) AS nearest FROM children) c
  LEFT JOIN services s ON s.sys_id = c.ci
  WHERE distance = nearest AND (distance <= 2 OR s.sys_id IS NOT NULL)
  GROUP BY ci
),
steps AS (
  SELECT r.sys_id, r.parent, r.child, r.updated_at, c.ci IS NOT NULL AS is_claimed, c.application_id AS claimant
  FROM relationships r
  LEFT JOIN all_applications a ON a.application_id = r.child
  LEFT JOIN claimed c ON c.ci = r.child
  WHERE a.application_id IS NULL AND NOT coalesce(c.is_service, false)
),
-- Most CIs, such as servers and networks, have no component below them, and need not be walked.
above_0 AS (SELECT sys_id AS ci FROM components WHERE false),
{{range .Walks -}}
above_{{.Depth}} AS (SELECT parent AS ci FROM relationships WHERE child IN (SELECT sys_id FROM components UNION ALL SELECT ci FROM above_{{.Before}})),
{{end -}}
inner_steps AS (SELECT * FROM steps WHERE child IN (SELECT ci FROM above_{{len .Walks}})),
-- A walk has a row for each CI that it has met. application_id is NULL where it may not go on.
-- records starts with the service, and lists the relationships that lead to the CI.
walk_0 AS (SELECT ci, 0 AS depth, application_id, ci || ',' || records AS records, updated_at FROM claimed WHERE is_service),
{{range .Walks -}}
walk_{{.Depth}} AS (
  SELECT ci, depth, if(min(application_id) = max(application_id), min(application_id), NULL) AS application_id,
    min(records) AS records, min(updated_at) AS updated_at
  FROM (
    SELECT *, min(depth) OVER (PARTITION BY ci) AS nearest
    FROM (
      -- Each row stays, and also takes each step that it may.
      SELECT if(moves, s.child, w.ci) AS ci, if(moves, {{.Depth}}, w.depth) AS depth, w.application_id,
        if(moves, w.records || ',' || s.sys_id, w.records) AS records, greatest(w.updated_at, s.updated_at) AS updated_at
      FROM walk_{{.Before}} w CROSS JOIN (SELECT false AS moves UNION ALL SELECT true) either
      LEFT JOIN inner_steps s ON s.parent = if(moves AND w.depth = {{.Before}} AND w.application_id IS NOT NULL, w.ci, NULL)
      WHERE NOT moves OR NOT s.is_claimed OR s.claimant = w.application_id
    ) met
  ) ranked
  WHERE depth = nearest
  GROUP BY ci, depth
),
{{end -}}
reached AS (
  SELECT application_id, ci, distance, records, updated_at, verb, 0 AS depth FROM children
  UNION ALL
  SELECT w.application_id, s.child, if(w.depth = 0, 3, 4 + w.depth), w.records || ',' || s.sys_id, greatest(w.updated_at, s.updated_at), NULL, w.depth + 1
  FROM walk_{{len .Walks}} w JOIN steps s ON s.parent = w.ci
  WHERE w.application_id IS NOT NULL
),
owned AS (
  SELECT r.*, c.name, c.is_sdlc, c.is_discovered, r.distance = min(r.distance) OVER (PARTITION BY r.ci) AS is_nearest
  FROM reached r JOIN components c ON c.sys_id = r.ci
)
SELECT o.application_id, o.ci, o.name, o.records || ',' || o.ci AS records, o.updated_at, o.distance,
  CASE WHEN o.is_discovered THEN 'discovered' WHEN o.is_sdlc THEN 'sdlc' WHEN o.depth > 0 THEN 'below' ELSE 'child' END AS origin,
  CASE o.depth WHEN 0 THEN o.verb WHEN 1 THEN 'has the service ' || coalesce(s.name, s.sys_id) || ', below which runs'
    ELSE 'has the service ' || coalesce(s.name, s.sys_id) || ', ' || cast(o.depth AS STRING) || ' steps below which runs' END
    || if(o.is_sdlc, ' the SDLC component', ' the component') AS story,
  if(o.is_nearest, NULL, 'the component belongs to another application') AS problem, cast(NULL AS STRING) AS inputs
FROM owned o LEFT JOIN services s ON s.sys_id = split_part(o.records, ',', 1)
WHERE o.is_nearest OR o.depth = 0
UNION ALL
SELECT DISTINCT c.application_id, c.ci, NULL, NULL, cast(NULL AS TIMESTAMP), cast(NULL AS INT), 'service', NULL,
  'other applications have the service ' || coalesce(s.name, s.sys_id) || ' too, so what runs below it belongs to none', NULL
FROM children c JOIN services s ON s.sys_id = c.ci JOIN claimed o ON o.ci = c.ci
WHERE o.application_id IS NULL AND c.distance <= 2
UNION ALL
SELECT NULL, NULL, NULL, NULL, NULL, NULL, 'digest', NULL, NULL, {{template "digest.components" .}}
