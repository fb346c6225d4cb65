-- One row for each repository of the shared table, the user's file and the instance. The first of them gives its id.
CREATE OR REPLACE TABLE `silver_servicenow`.`nowlake_repositories`  AS
WITH devops_repositories AS (
  SELECT sys_id, application, updated_at, if(regexp_like(url, '[^/][/:][^/]+/[^/]'), url, name) AS text
  FROM (
    SELECT sys_id, coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`name` AS STRING)) = '', NULL, cast(`name` AS STRING)), cast(NULL AS STRING)) AS name, coalesce(if(trim(BOTH ' 	
 ​﻿' FROM cast(`repository_url` AS STRING)) = '', NULL, cast(`repository_url` AS STRING)), cast(NULL AS STRING)) AS url,
      coalesce(cast(`app` AS STRING), cast(NULL AS STRING)) AS application, coalesce(`sys_updated_on`, `sys_created_on`, TIMESTAMP '<time>') AS updated_at
    FROM `silver_servicenow`.`sn_devops_repository`
  ) mapped
),
listings AS (
  SELECT 1 AS priority, repository_id, full_name AS name, cast(NULL AS STRING) AS url, false AS archived
  FROM (SELECT repository_id, full_name FROM `silver_servicenow`.`nowlake_repositories` WHERE listed_in = 'silver.repositories'
) shared
  UNION ALL
  SELECT 2 AS priority, repository_id, name, url, archived FROM `silver_servicenow`.`nowlake_repository_list`
  UNION ALL
  SELECT 3, NULL, text, NULL, false FROM devops_repositories WHERE NOT regexp_like(lower(text), '^(#?n/?a|n[.]a[.]?|none|null|nil|tb[acd]|todo|unknown|pending|no|not (applicable|available|known)|no repo(sitory)?|[-–—_?.0]+|xx+|[0-9a-f]{64})([.!]|( +[-(]|: ).*)?$')
),
addresses AS (
  SELECT priority, repository_id, name, archived, CASE WHEN NOT regexp_like(trimmed, '[.:%(]|^/|/$') THEN trimmed
      WHEN regexp_like(trimmed, '^https://(git|github|gitlab|bitbucket)[.][a-z0-9.-]+/[A-Za-z0-9_-]+/[A-Za-z0-9_-]+([.]git)?$')
      THEN substr(trimmed, 7, length(trimmed) - if(trimmed LIKE '%.git', 10, 6))
      ELSE regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(replace(trimmed, '%20', ' '),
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
      '^/([^/])', '\1', 'g') END AS by_name, CASE WHEN NOT regexp_like(url, '[.:%(]|^/|/$') THEN url
      WHEN regexp_like(url, '^https://(git|github|gitlab|bitbucket)[.][a-z0-9.-]+/[A-Za-z0-9_-]+/[A-Za-z0-9_-]+([.]git)?$')
      THEN substr(url, 7, length(url) - if(url LIKE '%.git', 10, 6))
      ELSE regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(replace(url, '%20', ' '),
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
      '^/([^/])', '\1', 'g') END AS by_url
  FROM (SELECT *, trim(BOTH ' 	
 ​﻿"''<>[]`' FROM name) AS trimmed FROM listings) trimmed
),
-- A URL's path may differ from the full name beside it. It is another name of the repository if it ends alike, which a home page does not.
names AS (
  SELECT *, if(in_url <> lower(path) AND split_part(in_url, '/', -1) = lower(split_part(path, '/', -1)), in_url, NULL) AS url_path
  FROM (
    SELECT priority, repository_id, name, archived,
      coalesce(if(by_url LIKE '//%', nullif(lower(split_part(by_url, '/', 3)), ''), NULL), if(by_name LIKE '//%', nullif(lower(split_part(by_name, '/', 3)), ''), NULL)) AS host,
      if(by_url IS NULL OR by_name LIKE '%/%', nullif(if(by_name LIKE '//%', substr(by_name, length(split_part(by_name, '/', 3)) + 4), by_name), ''), nullif(if(by_url LIKE '//%', substr(by_url, length(split_part(by_url, '/', 3)) + 4), by_url), '')) AS path,
      lower(nullif(if(by_url LIKE '//%', substr(by_url, length(split_part(by_url, '/', 3)) + 4), by_url), '')) AS in_url
    FROM addresses
  ) parted
),
-- The instance may know a repository by its bare name alone, by another name of its host, or by a URL whose path
-- is not the listed full name. None makes it a new one.
compared AS (
  SELECT *, coalesce(lower(path), '#' || repository_id) AS same_path,
    if(priority = 3 AND path_first_in < 3 AND host_first_in = 3 AND host NOT IN ('github.com', 'gitlab.com', 'bitbucket.org', 'dev.azure.com'), NULL, host) AS known_host
  FROM (
    SELECT *, min(priority) OVER (PARTITION BY lower(path)) AS path_first_in, min(priority) OVER (PARTITION BY host) AS host_first_in,
      max(path LIKE '%/%') OVER (PARTITION BY lower(split_part(path, '/', -1))) AS has_full_name,
      min(priority) OVER (PARTITION BY host, coalesce(url_path, lower(path))) AS url_first_in
    FROM names
  ) windowed
  WHERE priority < 3 OR (path LIKE '%/%' OR NOT has_full_name) AND (host IS NULL OR url_first_in = 3)
),
-- Listings with one path on one host are one repository. Where a path is on two hosts, the second's id has the host in it.
placed AS (
  SELECT *, coalesce(known_host, first_host, '') AS site, coalesce(known_host <> first_host, false) AS is_second_site
  FROM (SELECT *, substr(min(cast(priority AS STRING) || known_host) OVER (PARTITION BY same_path), 2) AS first_host FROM compared) windowed
),
identified AS (
  SELECT coalesce(repository_id, if(is_second_site, site || '/', '') || first_path) AS repository_id,
    if(priority = 1, name, first_path) AS full_name, coalesce(nullif(site, ''), any_host) AS host, first_path AS path,
    if(priority = 1, any_archived, archived) AS archived, priority, any_url_path AS url_path
  FROM (
    SELECT *, min(priority) OVER same AS first_in, min(host) OVER same AS any_host, max(archived) OVER same AS any_archived,
      min(url_path) OVER same AS any_url_path,
      substr(min(cast(priority AS STRING) || path) OVER same, 2) AS first_path
    FROM placed WINDOW same AS (PARTITION BY same_path, site)
  ) windowed
  WHERE priority = first_in
)
SELECT repository_id, full_name, host, path, url_path, archived,
  CASE priority WHEN 1 THEN 'silver.repositories' WHEN 2 THEN 'repository_list' ELSE 'sn_devops_repository' END AS listed_in,
  cast(NULL AS STRING) AS inputs
FROM (SELECT *, row_number() OVER (PARTITION BY repository_id ORDER BY priority, path, archived DESC) AS place FROM identified) ranked
WHERE place = 1
UNION ALL
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, '<hex>' || (SELECT coalesce(max(inputs), '') FROM `silver_servicenow`.`nowlake_repository_list`)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(repository_id || '|' || coalesce(full_name, '')) % 68719476736), 0) AS STRING)
      FROM (SELECT repository_id, full_name FROM `silver_servicenow`.`nowlake_repositories` WHERE listed_in = 'silver.repositories'
) shared)
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id || '|' || coalesce(cast(`app` AS STRING), '') || '|' || coalesce(cast(`name` AS STRING), '') || '|' || coalesce(cast(`repository_url` AS STRING), '')) % 68719476736), 0) AS STRING)
      FROM `silver_servicenow`.`sn_devops_repository`)
