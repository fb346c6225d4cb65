-- What could not be linked or stored, and why.
CREATE OR REPLACE VIEW `silver_servicenow`.`unlinked` AS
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
wanted_app_repo_mapping AS (SELECT * FROM `silver_servicenow`.`app_repo_mapping_history` WHERE valid_to IS NULL)
,
recorded AS (
  SELECT * FROM `silver`.`nowlake_keys`
  WHERE table_name IN ('applications', 'teams', 'app_repo_mapping')
),
stored AS (
  SELECT 'applications' AS table_name, t.`application_id` AS id, '' AS second_id,
    '' AS kind, coalesce(cast(unix_timestamp(t.`updated_at`) AS STRING), '') AS stamp,
    concat_ws(',', '',
      coalesce(md5(cast(t.`name` AS STRING)), ''),
      coalesce(md5(cast(t.`owner_email` AS STRING)), ''),
      coalesce(md5(cast(t.`criticality` AS STRING)), ''),
      coalesce(md5(cast(t.`app_code` AS STRING)), ''),
      coalesce(md5(cast(t.`natural_key` AS STRING)), ''),
      coalesce(md5(cast(t.`short_description` AS STRING)), ''),
      coalesce(md5(cast(t.`business_criticality` AS STRING)), ''),
      coalesce(md5(cast(t.`operational_status` AS STRING)), ''),
      coalesce(md5(cast(t.`owned_by` AS STRING)), ''),
      coalesce(md5(cast(t.`used_by` AS STRING)), ''),
      coalesce(md5(cast(t.`team_id` AS STRING)), ''),
      coalesce(md5(cast(cast(t.`updated_at` AS TIMESTAMP) AS STRING)), ''),
      coalesce(md5(cast(cast(t.`valid_from` AS TIMESTAMP) AS STRING)), '')) AS content
  FROM `silver`.`applications` t
  UNION ALL
  SELECT 'teams' AS table_name, t.`team_id` AS id, '' AS second_id,
    '' AS kind, coalesce(cast(unix_timestamp(t.`updated_at`) AS STRING), '') AS stamp,
    concat_ws(',', '',
      coalesce(md5(cast(t.`name` AS STRING)), ''),
      coalesce(md5(cast(t.`description` AS STRING)), ''),
      coalesce(md5(cast(t.`email` AS STRING)), ''),
      coalesce(md5(cast(t.`manager` AS STRING)), ''),
      coalesce(md5(cast(cast(t.`updated_at` AS TIMESTAMP) AS STRING)), '')) AS content
  FROM `silver`.`teams` t
  UNION ALL
  SELECT 'app_repo_mapping' AS table_name, t.`application_id` AS id, t.repository_id AS second_id,
    coalesce(t.`link_source`, '') AS kind, coalesce(cast(unix_timestamp(t.`linked_at`) AS STRING), '') AS stamp,
    concat_ws(',', '') AS content
  FROM `silver`.`app_repo_mapping` t
),
found AS (
  SELECT table_name, id, second_id, count(*) AS copies, count_if(ours) AS own,
    max(if(ours, kind || '@' || stamp, NULL)) AS mark,
    max(if(ours, kind, NULL)) AS kind, max(if(ours, stamp, NULL)) AS stamp, max(if(ours, content, NULL)) AS content
  FROM (
    SELECT s.*, coalesce(k.source_name = 'servicenow' AND (s.kind || '@' || s.stamp IN (k.mark, k.next_mark)
      OR s.kind = k.kind AND count(*) OVER (PARTITION BY s.table_name, s.id, s.second_id) = 1), false) AS ours
    FROM stored s
    LEFT JOIN recorded k ON k.table_name = s.table_name AND k.id = s.id AND k.second_id = s.second_id
  ) judged
  GROUP BY table_name, id, second_id
)
,
wanted AS (
  SELECT 'applications' AS table_name, t.`application_id` AS id, '' AS second_id,
    '' AS kind, coalesce(cast(unix_timestamp(t.`updated_at`) AS STRING), '') AS stamp,
    concat_ws(',', '',
      coalesce(md5(cast(t.`name` AS STRING)), ''),
      coalesce(md5(cast(t.`owner_email` AS STRING)), ''),
      coalesce(md5(cast(t.`criticality` AS STRING)), ''),
      coalesce(md5(cast(t.`app_code` AS STRING)), ''),
      coalesce(md5(cast(t.`natural_key` AS STRING)), ''),
      coalesce(md5(cast(t.`short_description` AS STRING)), ''),
      coalesce(md5(cast(t.`business_criticality` AS STRING)), ''),
      coalesce(md5(cast(t.`operational_status` AS STRING)), ''),
      coalesce(md5(cast(t.`owned_by` AS STRING)), ''),
      coalesce(md5(cast(t.`used_by` AS STRING)), ''),
      coalesce(md5(cast(t.`team_id` AS STRING)), ''),
      coalesce(md5(cast(cast(t.`updated_at` AS TIMESTAMP) AS STRING)), ''),
      coalesce(md5(cast(cast(t.`valid_from` AS TIMESTAMP) AS STRING)), '')) AS content
  FROM wanted_applications t
  UNION ALL
  SELECT 'teams' AS table_name, t.`team_id` AS id, '' AS second_id,
    '' AS kind, coalesce(cast(unix_timestamp(t.`updated_at`) AS STRING), '') AS stamp,
    concat_ws(',', '',
      coalesce(md5(cast(t.`name` AS STRING)), ''),
      coalesce(md5(cast(t.`description` AS STRING)), ''),
      coalesce(md5(cast(t.`email` AS STRING)), ''),
      coalesce(md5(cast(t.`manager` AS STRING)), ''),
      coalesce(md5(cast(cast(t.`updated_at` AS TIMESTAMP) AS STRING)), '')) AS content
  FROM wanted_teams t
  UNION ALL
  SELECT 'app_repo_mapping' AS table_name, t.`application_id` AS id, t.repository_id AS second_id,
    coalesce(t.`link_source`, '') AS kind, coalesce(cast(unix_timestamp(t.`linked_at`) AS STRING), '') AS stamp,
    concat_ws(',', '') AS content
  FROM wanted_app_repo_mapping t
),
compared AS (
  SELECT table_name, id, second_id, k.source_name, f.mark, w.kind IS NOT NULL AS is_wanted,
    if(coalesce(k.source_name, 'servicenow') = 'servicenow' AND (f.copies IS NULL OR f.copies = 1 AND f.own = 1),
      w.kind || '@' || if(table_name = 'app_repo_mapping', coalesce(f.stamp, w.stamp), w.stamp), NULL) AS next_mark,
    coalesce(k.kind IS NOT NULL AND f.kind = w.kind AND f.content = w.content, false) AS is_current,
    coalesce(f.own > 1, false) AS is_doubled
  FROM wanted w
  FULL JOIN found f USING (table_name, id, second_id)
  FULL JOIN recorded k USING (table_name, id, second_id)
),
plan AS (
  SELECT *, is_wanted AND next_mark IS NULL AS is_held,
    if(source_name IS NULL, next_mark IS NOT NULL, source_name = 'servicenow' AND (next_mark IS NULL OR NOT is_current)) AS is_due
  FROM compared
)

SELECT 'application' AS kind, application_id AS id, name, cast(NULL AS STRING) AS repository, 'it has no name' AS reason
FROM all_applications WHERE name IS NULL
UNION ALL
SELECT 'team', team_id, name, NULL, 'it has no name' FROM all_teams WHERE name IS NULL
UNION ALL
SELECT if(l.kind = 'unlinked', 'link', l.kind), l.application_id, a.name, l.repository, l.reason
FROM `silver_servicenow`.`nowlake_links` l LEFT JOIN all_applications a ON a.application_id = l.application_id
WHERE l.kind IN ('unlinked', 'ownership')

UNION ALL
SELECT CASE p.table_name WHEN 'applications' THEN 'application' WHEN 'teams' THEN 'team' ELSE 'link' END,
  p.id, coalesce(a.name, t.name), nullif(p.second_id, ''),
  coalesce('source ' || nullif(p.source_name, 'servicenow'), 'another writer') || ' holds it in silver.' || p.table_name
FROM plan p
LEFT JOIN all_applications a ON a.application_id = p.id AND p.table_name <> 'teams'
LEFT JOIN all_teams t ON t.team_id = p.id AND p.table_name = 'teams'
WHERE p.is_held
