-- The links that the CMDB gives now (kind `link`), what gives none and why (`unlinked` and `ownership`), and the `digest` of the inputs.
CREATE OR REPLACE TABLE {{table .Schema "nowlake_links"}} {{include "engine/record_table_options" "inputs"}} AS
WITH {{template "cmdb/with_records" .}},
{{template "cmdb/with_devops" .}},
{{template "cmdb/with_claims" .}},
{{template "cmdb/with_matches" .}},
judged AS (
  SELECT *, CASE
      WHEN problem IS NOT NULL OR is_placeholder OR path IS NULL THEN 'none'
      WHEN is_component AND is_bare AND (origin = 'discovered' OR NOT is_alone) THEN 'none'
      WHEN exact_id IS NOT NULL THEN 'exact'
      WHEN bare_id IS NOT NULL THEN 'bare'
      WHEN namesakes > 1 THEN 'none'
      -- A pattern, markup, an address, a word of a remark, or the page of an organization or project.
      WHEN if(host IS NULL, regexp_like(path, {{literal `[*()<>"@#\[\]]`}}), regexp_like(path, '[*]|^(orgs|groups)/'))
        OR NOT is_alone AND regexp_like(word, '^[A-Za-z]+$') OR host = 'dev.azure.com' AND path NOT LIKE '%/%/%' THEN 'none'
      -- What no list has is taken on trust from a field for repositories, and from a component that is named by a clone URL.
      WHEN origin = 'field' AND (NOT is_bare OR host IS NULL) AND (host IS NOT NULL OR path NOT LIKE '% %') THEN 'unlisted'
      WHEN host IS NOT NULL AND NOT is_bare AND regexp_like(lower(word || ' ' || host), '^(git@|ssh://)|[.]git/? |/_git/| (github|gitlab|bitbucket)[.]') THEN 'unlisted'
      {{- if .Organization}}
      WHEN origin = 'child' AND NOT regexp_like(path, '[^A-Za-z0-9._-]') AND host IS NULL THEN 'completed'
      {{- end}}
      ELSE 'none' END AS found
  FROM (SELECT *, origin IN ('child', 'below', 'sdlc', 'discovered') AS is_component, path NOT LIKE '%/%' AS is_bare FROM matches) sorted
),
-- A claim has a repository_id, or else the reason why not. An unlisted repository has one id however it is spelt.
claims AS (
  SELECT application_id,
    CASE found WHEN 'exact' THEN exact_id WHEN 'bare' THEN bare_id WHEN 'completed' THEN {{literal .Organization}} || '/' || spelling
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
  {{- if .NameMatch}}
  UNION ALL
  SELECT a.application_id, r.repository_id, 5, false, 'has the code ' || a.app_code || ', which is part of the name ' || r.path, a.application_id, a.updated_at, NULL, NULL
  FROM (
    SELECT repository_id, path, regexp_extract(path, '(?:^|[^A-Za-z0-9])([0-9]{5})(?:[^A-Za-z0-9]|$)', 1) AS code
    FROM {{table .Schema "nowlake_repositories"}} WHERE regexp_like(path, '[0-9]{5}')
  ) r
  JOIN named_applications a ON a.app_code = r.code
  -- The number of a standard, an advisory or a ticket is no application's code.
  WHERE NOT regexp_like(lower(split_part(r.path, r.code, 1)),
    '(^|[^a-z0-9])(iso|iec|ieee|din|rfc|cwe|kb|issue|bug|ticket|pr|port|(19|20)[0-9][0-9])[-_. ]$')
  {{- end}}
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
  FROM {{table .Schema "nowlake_components"}} WHERE name IS NULL AND (origin = 'service' OR origin IN ('child', 'below') AND problem IS NULL)
) nameless
UNION ALL
SELECT 'ownership', application_id, NULL, NULL, NULL, NULL, NULL, NULL, repository, 'no application has this id', NULL
FROM (
  SELECT DISTINCT o.application_id, o.repository
  FROM ownership o LEFT JOIN all_applications a ON a.application_id = o.application_id WHERE a.application_id IS NULL
) orphans
UNION ALL
SELECT 'digest', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, {{template "digest.links" .}}
