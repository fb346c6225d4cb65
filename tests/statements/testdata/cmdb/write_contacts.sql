-- Each application with whom to write to, and whether it is critical or retired.
CREATE OR REPLACE TABLE `silver_servicenow`.`nowlake_contacts`  AS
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
-- A class's own list of choices replaces that of its parents.
choices AS (
  SELECT element, value, min(label) AS label
  FROM (
    SELECT *, min(distance) OVER (PARTITION BY element) AS nearest
    FROM (
      SELECT element, value, label, CASE owner WHEN 'cmdb_ci_business_app' THEN 1 WHEN 'cmdb_ci' THEN 2 WHEN 'cmdb' THEN 3 END AS distance
      FROM (
        SELECT coalesce(cast(`name` AS STRING), cast(NULL AS STRING)) AS owner, coalesce(cast(`element` AS STRING), cast(NULL AS STRING)) AS element, coalesce(cast(`value` AS STRING), cast(NULL AS STRING)) AS value,
          coalesce(cast(`label` AS STRING), cast(NULL AS STRING)) AS label, coalesce(cast(`language` AS STRING), cast(NULL AS STRING)) AS language
        FROM `silver_servicenow`.`sys_choice`
      ) mapped
      WHERE coalesce(language, 'en') = 'en'
    ) inherited
  ) ranked
  WHERE distance = nearest
  GROUP BY element, value
),
reachable_people AS (SELECT user_id, email FROM people WHERE active),
team_addresses AS (
  SELECT t.team_id, t.parent, if(t.active, t.email, NULL) AS own, if(t.active, m.email, NULL) AS manager
  FROM all_teams t LEFT JOIN reachable_people m ON m.user_id = t.manager
),
described AS (
  SELECT a.application_id, a.number, a.name, a.criticality, coalesce(criticality.label, a.criticality) AS criticality_label,
    coalesce(lower(a.criticality) IN ('critical', 'high', 'very high', 'mission critical', '1', '1 - critical', '1 - most critical', '1 - high', '2 - high') OR lower(criticality.label) IN ('critical', 'high', 'very high', 'mission critical', '1', '1 - critical', '1 - most critical', '1 - high', '2 - high'), false) AS is_critical,
    coalesce(lower(a.operational_status) IN ('6')
      OR lower(operational.label) IN ('retired', 'end of life', 'decommissioned')
      -- With no list of choices, 7 is what every stock class of CI calls Retired.
      OR lower(coalesce(install.label, if(a.install_status = '7', 'retired', a.install_status))) IN ('retired', 'end of life', 'decommissioned')
      OR lower(a.life_cycle_stage) IN ('retired', 'end of life', 'decommissioned')
      OR lower(a.life_cycle_status) IN ('retired', 'end of life', 'decommissioned'), false) AS is_retired,
    team.team_id, team.name AS team_name, a.active_team_id IS NOT NULL AS has_active_team,
    coalesce(a.first_team_id <> coalesce(a.active_team_id, ''), false) AS is_team_inactive,
    a.owner_id, p.name AS owner_name, coalesce(p.email, if(a.owner_id LIKE '%_@_%', a.owner_id, NULL)) AS owner_email,
    p.user_id IS NOT NULL AS is_owner_listed, p.active AS is_owner_active,
    coalesce(t0.own, assigned.email, if(a.assigned_owner LIKE '%_@_%', a.assigned_owner, NULL), o0.email, if(a.owner_0 LIKE '%_@_%', a.owner_0, NULL), o1.email, if(a.owner_1 LIKE '%_@_%', a.owner_1, NULL), t0.manager, t1.own, t1.manager, t2.own, t2.manager, t3.own, t3.manager, t4.own, t4.manager) AS contact_email
  FROM staffed_applications a
  LEFT JOIN choices criticality ON criticality.element IN ('business_criticality') AND criticality.value = a.criticality
  LEFT JOIN choices operational ON operational.element IN ('operational_status') AND operational.value = a.operational_status
  LEFT JOIN choices install ON install.element IN ('install_status') AND install.value = a.install_status
  LEFT JOIN people p ON p.user_id = a.owner_id
  LEFT JOIN reachable_people assigned ON assigned.user_id = a.assigned_owner
  LEFT JOIN reachable_people o0 ON o0.user_id = a.owner_0
  LEFT JOIN reachable_people o1 ON o1.user_id = a.owner_1
  LEFT JOIN wanted_teams team ON team.team_id = coalesce(a.active_team_id, a.first_team_id)
  LEFT JOIN team_addresses t0 ON t0.team_id = team.team_id
  LEFT JOIN team_addresses t1 ON t1.team_id = t0.parent
  LEFT JOIN team_addresses t2 ON t2.team_id = t1.parent
  LEFT JOIN team_addresses t3 ON t3.team_id = t2.parent
  LEFT JOIN team_addresses t4 ON t4.team_id = t3.parent
)
SELECT application_id, number, name, criticality, criticality_label, is_critical, is_retired, team_id, team_name,
  owner_id, owner_name, owner_email, contact_email, contact_email IS NOT NULL OR has_active_team AS has_owner,
  CASE WHEN owner_id IS NULL THEN 'no_owner'
    WHEN NOT is_owner_active THEN 'inactive_owner'
    WHEN NOT is_owner_listed AND owner_email IS NULL THEN 'owner_left_or_hidden'
    WHEN contact_email IS NULL THEN 'no_contact'
  END AS people_gap, is_team_inactive, cast(NULL AS STRING) AS inputs
FROM described
UNION ALL
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '<hex>'
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`business_criticality` AS STRING), '') || '|' || coalesce(cast(`install_status` AS STRING), '') || '|' || coalesce(cast(`it_application_owner` AS STRING), '') || '|' || coalesce(cast(`life_cycle_stage` AS STRING), '') || '|' || coalesce(cast(`life_cycle_stage_status` AS STRING), '') || '|' || coalesce(cast(`managed_by_group` AS STRING), '') || '|' || coalesce(cast(`name` AS STRING), '') || '|' || coalesce(cast(`number` AS STRING), '') || '|' || coalesce(cast(`operational_status` AS STRING), '') || '|' || coalesce(cast(`owned_by` AS STRING), '') || '|' || coalesce(cast(`short_description` AS STRING), '') || '|' || coalesce(cast(`support_group` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`business_applications`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`active` AS STRING), '') || '|' || coalesce(cast(`description` AS STRING), '') || '|' || coalesce(cast(`email` AS STRING), '') || '|' || coalesce(cast(`manager` AS STRING), '') || '|' || coalesce(cast(`name` AS STRING), '') || '|' || coalesce(cast(`parent` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`sys_user_group`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`active` AS STRING), '') || '|' || coalesce(cast(`name` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`sys_user`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`element` AS STRING), '') || '|' || coalesce(cast(`label` AS STRING), '') || '|' || coalesce(cast(`language` AS STRING), '') || '|' || coalesce(cast(`name` AS STRING), '') || '|' || coalesce(cast(`value` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`sys_choice`)
