CREATE OR REPLACE TABLE `silver_servicenow`.`nowlake_components`  AS
WITH people AS (
  SELECT sys_id AS user_id,
    coalesce(cast(`name` AS STRING), cast(NULL AS STRING)) AS name,
    coalesce(cast(NULL AS STRING)) AS email,
    coalesce(lower(coalesce(cast(`active` AS STRING), cast(NULL AS STRING))) IN ('true', '1'), true) AS active
  FROM `silver_servicenow`.`sys_user`
),
all_teams AS (
  SELECT sys_id AS team_id,
    coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`name` AS STRING)) = '', NULL, cast(`name` AS STRING)), cast(NULL AS STRING)) AS name,
    coalesce(cast(`description` AS STRING), cast(NULL AS STRING)) AS description,
    coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`email` AS STRING)) = '', NULL, cast(`email` AS STRING)), cast(NULL AS STRING)) AS email,
    coalesce(cast(`manager` AS STRING), cast(NULL AS STRING)) AS manager,
    coalesce(cast(`parent` AS STRING), cast(NULL AS STRING)) AS parent,
    coalesce(lower(coalesce(cast(`active` AS STRING), cast(NULL AS STRING))) IN ('true', '1'), true) AS active,
    coalesce(`sys_updated_on`, `sys_created_on`, TIMESTAMP '<time>') AS updated_at
  FROM `silver_servicenow`.`sys_user_group`
),
wanted_teams AS (SELECT * FROM all_teams WHERE name IS NOT NULL),
ownership AS (
  SELECT sys_id,
    coalesce(cast(NULL AS STRING)) AS application_id,
    coalesce(cast(NULL AS STRING)) AS team_id,
    coalesce(cast(NULL AS STRING)) AS owned_by,
    nullif(trim(BOTH ' 	
 ​﻿' FROM coalesce(cast(NULL AS STRING))), '') AS repository,
    coalesce(TIMESTAMP '<time>') AS updated_at
  FROM (SELECT '' AS sys_id WHERE false) absent
),
all_applications AS (
  SELECT sys_id AS application_id,
    coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`name` AS STRING)) = '', NULL, cast(`name` AS STRING)), cast(NULL AS STRING)) AS name,
    coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`number` AS STRING)) = '', NULL, cast(`number` AS STRING)), cast(NULL AS STRING)) AS number,
    coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`owned_by` AS STRING)) = '', NULL, cast(`owned_by` AS STRING)), if(trim(BOTH ' 	
 ​﻿' FROM cast(`it_application_owner` AS STRING)) = '', NULL, cast(`it_application_owner` AS STRING)), cast(NULL AS STRING)) AS owned_by,
    coalesce(cast(NULL AS STRING)) AS code,
    nullif(trim(BOTH ' 	
 ​﻿' FROM coalesce(cast(NULL AS STRING))), '') AS repository,
    coalesce(if(regexp_like(lower(typeof(`business_criticality`)), '^(decimal|double)'),
      regexp_replace(cast(try_cast(cast(`business_criticality` AS STRING) AS DECIMAL(38, 6)) AS STRING), '[.]?0+$', ''),
      cast(`business_criticality` AS STRING)), cast(NULL AS STRING)) AS criticality,
    coalesce(if(regexp_like(lower(typeof(`operational_status`)), '^(decimal|double)'),
      regexp_replace(cast(try_cast(cast(`operational_status` AS STRING) AS DECIMAL(38, 6)) AS STRING), '[.]?0+$', ''),
      cast(`operational_status` AS STRING)), cast(NULL AS STRING)) AS operational_status,
    coalesce(if(regexp_like(lower(typeof(`install_status`)), '^(decimal|double)'),
      regexp_replace(cast(try_cast(cast(`install_status` AS STRING) AS DECIMAL(38, 6)) AS STRING), '[.]?0+$', ''),
      cast(`install_status` AS STRING)), cast(NULL AS STRING)) AS install_status,
    coalesce(cast(`life_cycle_stage` AS STRING), cast(NULL AS STRING)) AS life_cycle_stage,
    coalesce(cast(`life_cycle_stage_status` AS STRING), cast(NULL AS STRING)) AS life_cycle_status,
    coalesce(cast(`short_description` AS STRING), cast(NULL AS STRING)) AS short_description,
    coalesce(cast(NULL AS STRING)) AS used_by,
    cast(`support_group` AS STRING) AS team_0,
    cast(`managed_by_group` AS STRING) AS team_1,
    cast(`owned_by` AS STRING) AS team_2,
    nullif(trim(BOTH ' 	
 ​﻿' FROM cast(`owned_by` AS STRING)), '') AS owner_0,
    nullif(trim(BOTH ' 	
 ​﻿' FROM cast(`it_application_owner` AS STRING)), '') AS owner_1,
    coalesce(`sys_created_on`, cast(NULL AS TIMESTAMP)) AS valid_from,
    coalesce(`sys_updated_on`, `sys_created_on`, TIMESTAMP '<time>') AS updated_at
  FROM `silver_servicenow`.`business_applications`
),
named_applications AS (
  SELECT *, if(length(code) = 5 AND regexp_like(code, '[0-9]{5}'), code, NULL) AS app_code
  FROM all_applications WHERE name IS NOT NULL
),
-- The newest row of the ownership table that gives a team, and the newest that gives an owner.
assigned AS (
  SELECT application_id, max(if(team_place = 1, team_id, NULL)) AS team_id, max(if(owner_place = 1, owned_by, NULL)) AS owned_by
  FROM (
    SELECT o.application_id, t.team_id, o.owned_by,
      row_number() OVER (PARTITION BY o.application_id ORDER BY t.team_id IS NULL, o.updated_at DESC, t.team_id) AS team_place,
      row_number() OVER (PARTITION BY o.application_id ORDER BY o.owned_by IS NULL, o.updated_at DESC, o.owned_by) AS owner_place
    FROM ownership o LEFT JOIN wanted_teams t ON t.team_id = o.team_id
  ) ranked
  GROUP BY application_id
),
-- The team is the first that is active, or else the first. The owner is the first that is not a team.
staffed_applications AS (
  SELECT a.*, coalesce(o.owned_by, a.owned_by) AS first_owner, trim(BOTH ' 	
 ​﻿' FROM o.owned_by) AS assigned_owner,
    coalesce(o.team_id, t0.team_id, t1.team_id, t2.team_id) AS first_team_id,
    coalesce(if(t.active, t.team_id, NULL), if(t0.active, t0.team_id, NULL), if(t1.active, t1.team_id, NULL), if(t2.active, t2.team_id, NULL)) AS active_team_id,
    coalesce(trim(BOTH ' 	
 ​﻿' FROM o.owned_by), if(g0.team_id IS NULL, a.owner_0, NULL), if(g1.team_id IS NULL, a.owner_1, NULL)) AS owner_id
  FROM named_applications a
  LEFT JOIN assigned o ON o.application_id = a.application_id
  LEFT JOIN wanted_teams t ON t.team_id = o.team_id
  LEFT JOIN wanted_teams t0 ON t0.team_id = a.team_0
  LEFT JOIN wanted_teams t1 ON t1.team_id = a.team_1
  LEFT JOIN wanted_teams t2 ON t2.team_id = a.team_2
  LEFT JOIN wanted_teams g0 ON g0.team_id = a.owner_0
  LEFT JOIN wanted_teams g1 ON g1.team_id = a.owner_1
),
wanted_applications AS (
  SELECT a.application_id, a.application_id AS natural_key, a.name, a.app_code, a.short_description, a.used_by,
    a.criticality, a.criticality AS business_criticality, a.operational_status, a.valid_from, a.updated_at,
    a.first_owner AS owned_by, a.owner_id, coalesce(p.email, if(a.owner_id LIKE '%_@_%', a.owner_id, NULL)) AS owner_email,
    coalesce(a.active_team_id, a.first_team_id) AS team_id
  FROM staffed_applications a
  LEFT JOIN people p ON p.user_id = a.owner_id
),
relationship_types AS (SELECT sys_id, coalesce(cast(`name` AS STRING), cast(NULL AS STRING)) AS name FROM `silver_servicenow`.`cmdb_rel_type`),
relationships AS (
  SELECT sys_id, coalesce(cast(`parent` AS STRING), cast(NULL AS STRING)) AS parent, coalesce(cast(`child` AS STRING), cast(NULL AS STRING)) AS child,
    coalesce(cast(`type` AS STRING), cast(NULL AS STRING)) AS type, coalesce(`sys_updated_on`, `sys_created_on`, TIMESTAMP '<time>') AS updated_at
  FROM `silver_servicenow`.`app_cis`
),
services AS (SELECT sys_id, coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`name` AS STRING)) = '', NULL, cast(`name` AS STRING)), cast(NULL AS STRING)) AS name FROM `silver_servicenow`.`cmdb_ci_service`),
all_components AS (
  SELECT sys_id, name, false AS is_sdlc,
    -- Discovery makes subclasses such as cmdb_ci_nginx_web_server, and signs what it finds.
    coalesce(class LIKE 'cmdb%' AND class <> 'cmdb_ci_appl', false)
      OR coalesce(NOT regexp_like(lower(source), '^(manual|import)'), found_at IS NOT NULL) AS is_discovered
  FROM (
    SELECT sys_id, coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`name` AS STRING)) = '', NULL, cast(`name` AS STRING)), cast(NULL AS STRING)) AS name, coalesce(cast(`sys_class_name` AS STRING), cast(NULL AS STRING)) AS class,
      coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`discovery_source` AS STRING)) = '', NULL, cast(`discovery_source` AS STRING)), cast(NULL AS STRING)) AS source, coalesce(cast(`last_discovered` AS STRING), cast(NULL AS STRING)) AS found_at
    FROM `silver_servicenow`.`cmdb_ci_appl`
  ) mapped
  UNION ALL
  SELECT sys_id, coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`name` AS STRING)) = '', NULL, cast(`name` AS STRING)), cast(NULL AS STRING)), true, false FROM `silver_servicenow`.`cmdb_ci_sdlc_component`
),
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
above_1 AS (SELECT parent AS ci FROM relationships WHERE child IN (SELECT sys_id FROM components UNION ALL SELECT ci FROM above_0)),
above_2 AS (SELECT parent AS ci FROM relationships WHERE child IN (SELECT sys_id FROM components UNION ALL SELECT ci FROM above_1)),
above_3 AS (SELECT parent AS ci FROM relationships WHERE child IN (SELECT sys_id FROM components UNION ALL SELECT ci FROM above_2)),
inner_steps AS (SELECT * FROM steps WHERE child IN (SELECT ci FROM above_3)),
-- A walk has a row for each CI that it has met. application_id is NULL where it may not go on.
-- records starts with the service, and lists the relationships that lead to the CI.
walk_0 AS (SELECT ci, 0 AS depth, application_id, ci || ',' || records AS records, updated_at FROM claimed WHERE is_service),
walk_1 AS (
  SELECT ci, depth, if(min(application_id) = max(application_id), min(application_id), NULL) AS application_id,
    min(records) AS records, min(updated_at) AS updated_at
  FROM (
    SELECT *, min(depth) OVER (PARTITION BY ci) AS nearest
    FROM (
      -- Each row stays, and also takes each step that it may.
      SELECT if(moves, s.child, w.ci) AS ci, if(moves, 1, w.depth) AS depth, w.application_id,
        if(moves, w.records || ',' || s.sys_id, w.records) AS records, greatest(w.updated_at, s.updated_at) AS updated_at
      FROM walk_0 w CROSS JOIN (SELECT false AS moves UNION ALL SELECT true) either
      LEFT JOIN inner_steps s ON s.parent = if(moves AND w.depth = 0 AND w.application_id IS NOT NULL, w.ci, NULL)
      WHERE NOT moves OR NOT s.is_claimed OR s.claimant = w.application_id
    ) met
  ) ranked
  WHERE depth = nearest
  GROUP BY ci, depth
),
walk_2 AS (
  SELECT ci, depth, if(min(application_id) = max(application_id), min(application_id), NULL) AS application_id,
    min(records) AS records, min(updated_at) AS updated_at
  FROM (
    SELECT *, min(depth) OVER (PARTITION BY ci) AS nearest
    FROM (
      -- Each row stays, and also takes each step that it may.
      SELECT if(moves, s.child, w.ci) AS ci, if(moves, 2, w.depth) AS depth, w.application_id,
        if(moves, w.records || ',' || s.sys_id, w.records) AS records, greatest(w.updated_at, s.updated_at) AS updated_at
      FROM walk_1 w CROSS JOIN (SELECT false AS moves UNION ALL SELECT true) either
      LEFT JOIN inner_steps s ON s.parent = if(moves AND w.depth = 1 AND w.application_id IS NOT NULL, w.ci, NULL)
      WHERE NOT moves OR NOT s.is_claimed OR s.claimant = w.application_id
    ) met
  ) ranked
  WHERE depth = nearest
  GROUP BY ci, depth
),
walk_3 AS (
  SELECT ci, depth, if(min(application_id) = max(application_id), min(application_id), NULL) AS application_id,
    min(records) AS records, min(updated_at) AS updated_at
  FROM (
    SELECT *, min(depth) OVER (PARTITION BY ci) AS nearest
    FROM (
      -- Each row stays, and also takes each step that it may.
      SELECT if(moves, s.child, w.ci) AS ci, if(moves, 3, w.depth) AS depth, w.application_id,
        if(moves, w.records || ',' || s.sys_id, w.records) AS records, greatest(w.updated_at, s.updated_at) AS updated_at
      FROM walk_2 w CROSS JOIN (SELECT false AS moves UNION ALL SELECT true) either
      LEFT JOIN inner_steps s ON s.parent = if(moves AND w.depth = 2 AND w.application_id IS NOT NULL, w.ci, NULL)
      WHERE NOT moves OR NOT s.is_claimed OR s.claimant = w.application_id
    ) met
  ) ranked
  WHERE depth = nearest
  GROUP BY ci, depth
),
reached AS (
  SELECT application_id, ci, distance, records, updated_at, verb, 0 AS depth FROM children
  UNION ALL
  SELECT w.application_id, s.child, if(w.depth = 0, 3, 4 + w.depth), w.records || ',' || s.sys_id, greatest(w.updated_at, s.updated_at), NULL, w.depth + 1
  FROM walk_3 w JOIN steps s ON s.parent = w.ci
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
SELECT NULL, NULL, NULL, NULL, NULL, NULL, 'digest', NULL, NULL, '<hex>'
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`business_criticality` AS STRING), '') || '|' || coalesce(cast(`install_status` AS STRING), '') || '|' || coalesce(cast(`it_application_owner` AS STRING), '') || '|' || coalesce(cast(`life_cycle_stage` AS STRING), '') || '|' || coalesce(cast(`life_cycle_stage_status` AS STRING), '') || '|' || coalesce(cast(`managed_by_group` AS STRING), '') || '|' || coalesce(cast(`name` AS STRING), '') || '|' || coalesce(cast(`number` AS STRING), '') || '|' || coalesce(cast(`operational_status` AS STRING), '') || '|' || coalesce(cast(`owned_by` AS STRING), '') || '|' || coalesce(cast(`short_description` AS STRING), '') || '|' || coalesce(cast(`support_group` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`business_applications`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`child` AS STRING), '') || '|' || coalesce(cast(`parent` AS STRING), '') || '|' || coalesce(cast(`type` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`app_cis`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`name` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`cmdb_rel_type`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`name` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`cmdb_ci_service`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`discovery_source` AS STRING), '') || '|' || coalesce(cast(`last_discovered` AS STRING), '') || '|' || coalesce(cast(`name` AS STRING), '') || '|' || coalesce(cast(`sys_class_name` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`cmdb_ci_appl`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`name` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`cmdb_ci_sdlc_component`)
