-- The links that the CMDB gives now (kind `link`), what gives none and why (`unlinked` and `ownership`), and the `digest` of the inputs.
CREATE OR REPLACE TABLE `silver_servicenow`.`nowlake_links`  AS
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
devops_repositories AS (
  SELECT sys_id, application, updated_at, if(regexp_like(url, '[^/][/:][^/]+/[^/]'), url, name) AS text
  FROM (
    SELECT sys_id, coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`name` AS STRING)) = '', NULL, cast(`name` AS STRING)), cast(NULL AS STRING)) AS name, coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`repository_url` AS STRING)) = '', NULL, cast(`repository_url` AS STRING)), cast(NULL AS STRING)) AS url,
      coalesce(cast(`app` AS STRING), cast(NULL AS STRING)) AS application, coalesce(`sys_updated_on`, `sys_created_on`, TIMESTAMP '<time>') AS updated_at
    FROM `silver_servicenow`.`sn_devops_repository`
  ) mapped
),
devops_applications AS (
  SELECT sys_id, coalesce(coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`name` AS STRING)) = '', NULL, cast(`name` AS STRING)), cast(NULL AS STRING)), sys_id) AS name, coalesce(cast(`business_app` AS STRING), cast(NULL AS STRING)) AS application_id,
    coalesce(cast(`sdlc_component` AS STRING), cast(NULL AS STRING)) AS component_id, coalesce(`sys_updated_on`, `sys_created_on`, TIMESTAMP '<time>') AS updated_at
  FROM `silver_servicenow`.`sn_devops_app`
),
devops_owners AS (
  SELECT d.sys_id, d.application_id, d.sys_id AS records, d.updated_at, 'has the DevOps application ' || d.name || ', which has the repository' AS story
  FROM devops_applications d JOIN named_applications a ON a.application_id = d.application_id
  UNION ALL
  SELECT d.sys_id, c.application_id, c.records || ',' || d.sys_id, greatest(d.updated_at, c.updated_at),
    'has the SDLC component ' || coalesce(c.name, c.ci) || ', whose DevOps application ' || d.name || ' has the repository'
  FROM devops_applications d JOIN `silver_servicenow`.`nowlake_components` c ON c.ci = d.component_id
  WHERE c.problem IS NULL AND c.distance <= 3 -- to depend on a component is not to own what it is built from
),
-- The file names an application by number, sys_id or name, in that order.
application_keys AS (
  SELECT spelling, count(DISTINCT application_id) AS namesakes, min(application_id) AS application_id
  FROM (
    SELECT *, min(priority) OVER (PARTITION BY spelling) AS best
    FROM (
      SELECT lower(trim(BOTH ' 	
 ​﻿"''<>[]`' FROM number)) AS spelling, 1 AS priority, application_id FROM named_applications
      UNION ALL SELECT lower(application_id), 2, application_id FROM named_applications
      UNION ALL SELECT lower(trim(BOTH ' 	
 ​﻿"''<>[]`' FROM name)), 3, application_id FROM named_applications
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
    'has a row of ' || '' || ' that names the repository', NULL
  FROM ownership o JOIN named_applications a ON a.application_id = o.application_id WHERE o.repository IS NOT NULL
  UNION ALL
  SELECT 'list', if(k.namesakes = 1, k.application_id, NULL), coalesce(l.url, l.name),
    coalesce(l.repository_id, r.repository_id), false, '', cast(NULL AS TIMESTAMP), 'is named in the repository list beside',
    CASE WHEN k.namesakes > 1 THEN cast(k.namesakes AS STRING) || ' applications are named ' || l.application || '; put its number in the repository list'
      WHEN k.namesakes IS NULL THEN 'the repository list names ' || l.application || ', but no application has that name or number' END
  FROM `silver_servicenow`.`nowlake_repository_list` l
  LEFT JOIN application_keys k ON k.spelling = lower(trim(BOTH ' 	
 ​﻿"''<>[]`' FROM l.application))
  -- A row is about the repository that has its full name, wherever its URL points.
  LEFT JOIN (
    SELECT lower(path) AS path, min(repository_id) AS repository_id FROM `silver_servicenow`.`nowlake_repositories` GROUP BY lower(path) HAVING count(*) = 1
  ) r ON r.path = if(l.name LIKE '%/%', lower(l.name), NULL)
  WHERE l.application IS NOT NULL AND (k.namesakes IS NOT NULL OR NOT regexp_like(lower(l.application), '^(#?n/?a|n[.]a[.]?|none|null|nil|tb[acd]|todo|unknown|pending|no|not (applicable|available|known)|no repo(sitory)?|[-–—_?.0]+|xx+|[0-9a-f]{64})([.!]|( +[-(]|: ).*)?$'))
  UNION ALL
  SELECT 'devops', d.application_id, r.text, NULL, false, d.records || ',' || r.sys_id, greatest(r.updated_at, d.updated_at), d.story, NULL
  FROM devops_repositories r JOIN devops_owners d ON d.sys_id = r.application
  UNION ALL
  SELECT origin, application_id, name, NULL, false, records, updated_at, story, problem FROM `silver_servicenow`.`nowlake_components` WHERE name IS NOT NULL
)
,
known AS (SELECT repository_id, host, lower(path) AS path, url_path FROM `silver_servicenow`.`nowlake_repositories` WHERE repository_id IS NOT NULL),
last_parts AS (
  SELECT split_part(path, '/', -1) AS last_part, count(*) AS namesakes,
    if(count(*) = 1, min(repository_id),
      min(if(path = lower('') || '/' || split_part(path, '/', -1), repository_id, NULL))) AS repository_id
  FROM known
  GROUP BY split_part(path, '/', -1)
),
pieces AS (
  SELECT *, trim(BOTH ' 	
 ​﻿"''<>[]`' FROM untrimmed) AS piece
  FROM (
    SELECT *, explode(split(if(regexp_like(text, '[^A-Za-z0-9_./:@-]'),
      regexp_replace(regexp_replace(regexp_replace(regexp_replace(text,
      '(://)[^/ ]*@', '\1', 'g'),
      '(/[^ ,;]+) +[(][^()]*[)]([^/]|$)', '\1\2', 'g'),
      '(?i) +(?:(?:fork|forked|mirror|mirrored|copy|copied|moved|migrated) +(?:from|of)|was|formerly|previously|replaces|not) +[^ ,;]*/[^ ,;]+', '', 'g'),
      '(?i)[;|\r\n\t]|[ \x{a0}]+(?:and +|& +)?(https?://|ssh://|git@)', ',\1', 'g'), text), ',')) AS untrimmed
    FROM mentions
  ) parted
),
-- Spaces part the words of a piece that starts with a URL, or whose words all look like names. But an Azure DevOps
-- project may have spaces in its name. After a URL, all from the first plain word on is a remark.
words AS (
  SELECT * FROM (
    SELECT p.*, explode(split(if(piece LIKE '% %' AND s.path IS NULL AND piece NOT LIKE '% %/_git/%'
      AND regexp_like(piece, '^[^ ]+(://|@[^ ]+:)|^(?:[^ ][^ /_-]*[/_-][^ ]+|[0-9]+)( +(and +|& +)?(?:[^ ][^ /_-]*[/_-][^ ]+|[0-9]+))+$'),
      replace(regexp_extract(piece, '^((?:[^ ][^ /_-]*[/_-][^ ]+|[0-9]+)(?: +(?:and +|& +)?(?:[^ ][^ /_-]*[/_-][^ ]+|[0-9]+))*)(?: |$)', 1), ' ', ','), piece), ',')) AS word
    FROM pieces p
    LEFT JOIN (SELECT DISTINCT path FROM known WHERE path LIKE '% %') s ON s.path = lower(p.piece)
    WHERE piece <> ''
  ) parted
  WHERE word = piece OR regexp_like(word, '^(?:[^ ][^ /_-]*[/_-][^ ]+|[0-9]+)$')
    AND NOT (piece LIKE '%/%' AND regexp_like(word, '^[0-9]+$')) -- after a name, a number is a year or a version
),
names AS (
  SELECT *, if(address LIKE '//%', nullif(lower(split_part(address, '/', 3)), ''), NULL) AS host, nullif(if(address LIKE '//%', substr(address, length(split_part(address, '/', 3)) + 4), address), '') AS path,
    word = trim(BOTH ' 	
 ​﻿"''<>[]`' FROM text) AS is_alone, regexp_like(lower(word), '^(#?n/?a|n[.]a[.]?|none|null|nil|tb[acd]|todo|unknown|pending|no|not (applicable|available|known)|no repo(sitory)?|[-–—_?.0]+|xx+|[0-9a-f]{64})([.!]|( +[-(]|: ).*)?$') AS is_placeholder
  FROM (SELECT *, CASE WHEN NOT regexp_like(word, '[.:%(]|^/|/$') THEN word
      WHEN regexp_like(word, '^https://(git|github|gitlab|bitbucket)[.][a-z0-9.-]+/[A-Za-z0-9_-]+/[A-Za-z0-9_-]+([.]git)?$')
      THEN substr(word, 7, length(word) - if(word LIKE '%.git', 10, 6))
      ELSE regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(replace(word, '%20', ' '),
      '^([^ ]+/[^ ]+) +[(].*$', '\1', 'g'),
      '(?i)^[a-z][a-z0-9+]*://(?:[^/]*@)?([^/:]*)(?::[0-9]*/|[/:]|$)([^?#]*).*$', '//\1/\2', 'g'),
      '^[^/@ ]+@([^/: ]+):/?', '//\1/', 'g'),
      '(?i)^((?:git|bitbucket)[a-z0-9-]*[.][a-z0-9.-]+|[a-z0-9.-]+[.](?:com|org|net|io|local|internal|corp))(?::[0-9]+/|[/:])([^/?#]+/[^?#]+).*$', '//\1/\2', 'g'),
      '(?i)^//(?:www|ssh|altssh)[.]', '//', 'g'),
      '(?i)^//api[.]github[.]com/repos/', '//github.com/', 'g'),
      '(?i)^//(?:dev[.]azure|vs-ssh[.]visualstudio)[.]com/v3/', '//dev.azure.com/', 'g'),
      '(?i)^//([^./]+)[.]visualstudio[.]com/(?:DefaultCollection/)?', '//dev.azure.com/\1/', 'g'),
      '(?i)^//dev[.]azure[.]com/([^/]+)/_git/([^/]+).*$', '//dev.azure.com/\1/\2/\2', 'g'),
      '(?i)^(//[^/]+)/(?:tfs/)?(.+)/_(?:git|ssh)/([^/]+).*$', '\1/\2/\3', 'g'),
      '(?i)^(//[^/]+)/(?:[^/]+/)?projects/([^/]+)/repos/([^/]+).*$', '\1/\2/\3', 'g'),
      '(?i)^(//[^/]+)/(?:[^/]+/)?users/([^/]+)/repos/([^/]+).*$', '\1/~\2/\3', 'g'),
      '(?i)^(//[^/]+)/(?:bitbucket/|stash/)?scm/([^/]+/[^/]+)/?$', '\1/\2', 'g'),
      '(?i)^(//(?:github[.][^/]+|[^/]+[.]ghe[.]com|bitbucket[.]org)/[^/]+/[^/]+)/.*$', '\1', 'g'),
      '(?i)^(//[^/]+/[^/]+/.+?)/(?:-/|(?:tree|blob|blame|raw|commits)/.|(?:pull|issues|merge_requests)/[0-9]|commit/[0-9a-f]{7}).*$', '\1', 'g'),
      '(?i)(?:[.]git[/.]*|[/.]+)$', '', 'g'),
      '^/([^/])', '\1', 'g') END AS address FROM words) addressed
),
-- A host that nothing is listed on may be another name for one that is, so it tells nothing.
hosted AS (
  SELECT n.*, i.repository_id AS same_id, if(n.host IN ('github.com', 'gitlab.com', 'bitbucket.org', 'dev.azure.com'), n.host, h.host) AS known_host,
    if(i.repository_id IS NULL AND NOT n.is_placeholder, lower(n.path), NULL) AS sought
  FROM names n
  LEFT JOIN known i ON i.repository_id = coalesce(n.listed_id, if(n.may_be_id AND NOT n.is_placeholder, n.word, NULL))
  LEFT JOIN (SELECT DISTINCT host FROM known) h ON h.host = n.host
),
matches AS (
  SELECT n.*, coalesce(n.same_id, p.repository_id, u.repository_id) AS exact_id, l.repository_id AS bare_id, l.namesakes,
    p.repository_id IS NULL AND o.path IS NOT NULL AS is_elsewhere
  FROM hosted n
  LEFT JOIN known p ON p.path = n.sought AND coalesce(p.host = n.known_host, true)
  LEFT JOIN (SELECT * FROM known WHERE url_path IS NOT NULL) u
    ON u.url_path = if(p.repository_id IS NULL, n.sought, NULL) AND coalesce(u.host = n.known_host, true)
  LEFT JOIN (SELECT DISTINCT path FROM known) o ON o.path = n.sought
  LEFT JOIN last_parts l ON l.last_part = if(n.host IS NULL, n.sought, NULL)
)
,
judged AS (
  SELECT *, CASE
      WHEN problem IS NOT NULL OR is_placeholder OR path IS NULL THEN 'none'
      WHEN is_component AND is_bare AND (origin = 'discovered' OR NOT is_alone) THEN 'none'
      WHEN exact_id IS NOT NULL THEN 'exact'
      WHEN bare_id IS NOT NULL THEN 'bare'
      WHEN namesakes > 1 THEN 'none'
      -- A pattern, markup, an address, a word of a remark, or the page of an organization or project.
      WHEN if(host IS NULL, regexp_like(path, '[*()<>"@#\[\]]'), regexp_like(path, '[*]|^(orgs|groups)/'))
        OR NOT is_alone AND regexp_like(word, '^[A-Za-z]+$') OR host = 'dev.azure.com' AND path NOT LIKE '%/%/%' THEN 'none'
      -- What no list has is taken on trust from a field for repositories, and from a component that is named by a clone URL.
      WHEN origin = 'field' AND (NOT is_bare OR host IS NULL) AND (host IS NOT NULL OR path NOT LIKE '% %') THEN 'unlisted'
      WHEN host IS NOT NULL AND NOT is_bare AND regexp_like(lower(word || ' ' || host), '^(git@|ssh://)|[.]git/? |/_git/| (github|gitlab|bitbucket)[.]') THEN 'unlisted'
      ELSE 'none' END AS found
  FROM (SELECT *, origin IN ('child', 'below', 'sdlc', 'discovered') AS is_component, path NOT LIKE '%/%' AS is_bare FROM matches) sorted
),
-- A claim has a repository_id, or else the reason why not. An unlisted repository has one id however it is spelt.
claims AS (
  SELECT application_id,
    CASE found WHEN 'exact' THEN exact_id WHEN 'bare' THEN bare_id WHEN 'completed' THEN '' || '/' || spelling
      WHEN 'unlisted' THEN if(is_elsewhere, host || '/', '') || spelling END AS repository_id,
    CASE origin WHEN 'field' THEN 1 WHEN 'list' THEN 2 WHEN 'devops' THEN 3 ELSE 4 END AS priority,
    found IN ('exact', 'unlisted') AND NOT (is_component AND is_bare) AS is_stated,
    story || ' ' || path AS story, records, updated_at,
    if(found = 'none', if(host IS NULL, word, substr(address, 3)), NULL) AS repository,
    CASE WHEN found <> 'none' THEN NULL
      WHEN problem IS NOT NULL THEN problem
      WHEN is_placeholder THEN 'it is a placeholder, not a name'
      WHEN origin = 'discovered' THEN 'discovered software is not linked by its bare name'
      WHEN namesakes > 1 THEN cast(namesakes AS STRING) || ' repositories have this name'
      ELSE 'no repository has this name' END AS reason
  FROM (
    SELECT *, min(if(found = 'none', NULL, path)) OVER (PARTITION BY lower(path)) AS spelling
    FROM judged
    -- Most software, and most SDLC components, are not named after a repository at all, and are not worth a reason.
    WHERE found <> 'none' OR NOT is_component OR origin IN ('child', 'below') AND problem IS NULL OR exact_id IS NOT NULL OR namesakes IS NOT NULL
  ) spelt
  UNION ALL
  SELECT a.application_id, r.repository_id, 5, false, 'has the code ' || a.app_code || ', which is part of the name ' || r.path, a.application_id, a.updated_at, NULL, NULL
  FROM (
    SELECT repository_id, path, regexp_extract(path, '(?:^|[^A-Za-z0-9])([0-9]{5})(?:[^A-Za-z0-9]|$)', 1) AS code
    FROM `silver_servicenow`.`nowlake_repositories` WHERE regexp_like(path, '[0-9]{5}')
  ) r
  JOIN named_applications a ON a.app_code = r.code
  -- The number of a standard, an advisory or a ticket is no application's code.
  WHERE NOT regexp_like(lower(split_part(r.path, r.code, 1)),
    '(^|[^a-z0-9])(iso|iec|ieee|din|rfc|cwe|kb|issue|bug|ticket|pr|port|(19|20)[0-9][0-9])[-_. ]$')
),
ranked AS (
  SELECT *, NOT is_stated AND max(is_stated) OVER (PARTITION BY repository_id, repository) AND reason IS NULL AS yields,
    row_number() OVER (PARTITION BY repository_id, repository, application_id, reason ORDER BY is_stated DESC, priority, updated_at, records, story) AS place
  FROM claims
)
SELECT if(yields OR reason IS NOT NULL, 'unlinked', 'link') AS kind, c.application_id, c.repository_id,
  CASE priority WHEN 1 THEN 'u_repository_id' WHEN 2 THEN 'repository_list' WHEN 3 THEN 'sn_devops_repository' WHEN 4 THEN 'cmdb_rel_ci' ELSE 'name_match' END AS link_source,
  if(is_stated, 'stated', 'inferred') AS confidence, a.name || ' ' || story AS evidence, records AS source_records, c.updated_at AS linked_at,
  if(yields, c.repository_id, c.repository) AS repository, if(yields, 'the link is only inferred, and another application has a stated one', reason) AS reason,
  cast(NULL AS STRING) AS inputs
FROM ranked c LEFT JOIN named_applications a ON a.application_id = c.application_id
WHERE place = 1
UNION ALL
SELECT 'unlinked', application_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL, reason, NULL
FROM (
  SELECT DISTINCT application_id, if(origin = 'service', problem, 'component ' || ci || ' has no name') AS reason
  FROM `silver_servicenow`.`nowlake_components` WHERE name IS NULL AND (origin = 'service' OR origin IN ('child', 'below') AND problem IS NULL)
) nameless
UNION ALL
SELECT 'ownership', application_id, NULL, NULL, NULL, NULL, NULL, NULL, repository, 'no application has this id', NULL
FROM (
  SELECT DISTINCT o.application_id, o.repository
  FROM ownership o LEFT JOIN all_applications a ON a.application_id = o.application_id WHERE a.application_id IS NULL
) orphans
UNION ALL
SELECT 'digest', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, (SELECT coalesce(max(inputs), '') FROM `silver_servicenow`.`nowlake_repositories`) || (SELECT coalesce(max(inputs), '') FROM `silver_servicenow`.`nowlake_components`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`business_criticality` AS STRING), '') || '|' || coalesce(cast(`install_status` AS STRING), '') || '|' || coalesce(cast(`it_application_owner` AS STRING), '') || '|' || coalesce(cast(`life_cycle_stage` AS STRING), '') || '|' || coalesce(cast(`life_cycle_stage_status` AS STRING), '') || '|' || coalesce(cast(`managed_by_group` AS STRING), '') || '|' || coalesce(cast(`name` AS STRING), '') || '|' || coalesce(cast(`number` AS STRING), '') || '|' || coalesce(cast(`operational_status` AS STRING), '') || '|' || coalesce(cast(`owned_by` AS STRING), '') || '|' || coalesce(cast(`short_description` AS STRING), '') || '|' || coalesce(cast(`support_group` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`business_applications`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`business_app` AS STRING), '') || '|' || coalesce(cast(`name` AS STRING), '') || '|' || coalesce(cast(`sdlc_component` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`sn_devops_app`)
