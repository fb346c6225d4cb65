-- The links of some repositories, however their names are spelt. Names has one on each line.
WITH mentions AS (
  SELECT explode(split('example/web', '
')) AS text, cast(NULL AS STRING) AS listed_id, true AS may_be_id
),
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
links AS (
  SELECT o.*, a.has_owner
  FROM `silver_servicenow`.`repository_owners` o JOIN `silver_servicenow`.`nowlake_applications` a ON a.application_id = o.application_id
),
-- The CMDB may name a repository that no list has.
found AS (
  SELECT m.text, m.path, m.namesakes, coalesce(m.exact_id, u.repository_id, m.bare_id) AS repository_id,
    coalesce(m.exact_id, u.repository_id) IS NULL AS is_guess
  FROM matches m
  LEFT JOIN (SELECT DISTINCT repository_id FROM links WHERE full_name IS NULL) u
    ON lower(u.repository_id) = if(m.exact_id IS NULL, if(m.is_elsewhere, m.host || '/', '') || m.sought, NULL)
)
SELECT DISTINCT f.text AS asked, coalesce(r.full_name, f.repository_id, f.path, f.text) AS repository, f.repository_id,
  coalesce(f.namesakes, 0) AS namesakes, f.is_guess, l.application_id, l.application_name, l.team_name, l.contact_email, l.criticality, l.link_source, l.confidence, l.evidence,
  coalesce(l.has_owner, false) AS has_owner
FROM found f
LEFT JOIN `silver_servicenow`.`repositories` r ON r.repository_id = f.repository_id
LEFT JOIN links l ON l.repository_id = f.repository_id
ORDER BY repository, repository_id, application_name, application_id
