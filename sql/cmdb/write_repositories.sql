-- One row for each repository of the shared table, the user's file and the instance. The first of them gives its id.
CREATE OR REPLACE TABLE {{table .Schema "nowlake_repositories"}} AS
WITH {{template "cmdb/with_devops" .}},
listings AS (
  {{- if .Repositories}}
  SELECT 1 AS priority, repository_id, full_name AS name, cast(NULL AS STRING) AS url, false AS archived
  FROM ({{template "cmdb/shared_repositories" .}}) shared
  UNION ALL
  {{- end}}
  SELECT 2 AS priority, repository_id, name, url, archived FROM {{table .Schema "nowlake_repository_list"}}
  UNION ALL
  SELECT 3, NULL, text, NULL, false FROM devops_repositories WHERE NOT {{template "name.is_placeholder" "text"}}
),
addresses AS (
  SELECT priority, repository_id, name, archived, {{template "name.address" "trimmed"}} AS by_name, {{template "name.address" "url"}} AS by_url
  FROM (SELECT *, {{template "name.trim" "name"}} AS trimmed FROM listings) trimmed
),
names AS (
  SELECT priority, repository_id, name, archived,
    coalesce({{template "name.host" "by_url"}}, {{template "name.host" "by_name"}}) AS host,
    if(by_url IS NULL OR by_name LIKE '%/%', {{template "name.path" "by_name"}}, {{template "name.path" "by_url"}}) AS path
  FROM addresses
),
-- The instance may know a repository by its bare name alone, or by another name of its host. Neither makes it a new one.
compared AS (
  SELECT n.*, coalesce(lower(n.path), '#' || n.repository_id) AS same_path,
    if(n.priority = 3 AND g.path IS NOT NULL AND h.host IS NULL AND n.host NOT IN ({{template "name.public_hosts"}}), NULL, n.host) AS known_host
  FROM names n
  LEFT JOIN (SELECT DISTINCT lower(path) AS path FROM names WHERE priority < 3) g ON g.path = lower(n.path)
  LEFT JOIN (SELECT DISTINCT host FROM names WHERE priority < 3) h ON h.host = n.host
  LEFT JOIN (SELECT DISTINCT lower(split_part(path, '/', -1)) AS last_part FROM names WHERE path LIKE '%/%') l
    ON l.last_part = if(n.priority = 3, lower(n.path), NULL)
  WHERE l.last_part IS NULL
),
-- Listings with one path on one host are one repository. Where a path is on two hosts, the second's id has the host in it.
placed AS (
  SELECT c.*, coalesce(c.known_host, f.first_host, '') AS site, coalesce(c.known_host <> f.first_host, false) AS is_second_site
  FROM compared c
  JOIN (SELECT same_path, substr(min(cast(priority AS STRING) || known_host), 2) AS first_host FROM compared GROUP BY same_path) f
    ON f.same_path = c.same_path
),
merged AS (
  SELECT same_path, site, min(priority) AS priority, min(host) AS host, max(archived) AS archived,
    substr(min(cast(priority AS STRING) || path), 2) AS path
  FROM placed GROUP BY same_path, site
),
identified AS (
  SELECT coalesce(p.repository_id, if(p.is_second_site, p.site || '/', '') || m.path) AS repository_id,
    if(p.priority = 1, p.name, m.path) AS full_name, coalesce(nullif(m.site, ''), m.host) AS host, m.path,
    if(p.priority = 1, m.archived, p.archived) AS archived, p.priority
  FROM placed p JOIN merged m ON m.same_path = p.same_path AND m.site = p.site AND m.priority = p.priority
)
SELECT repository_id, full_name, host, path, archived,
  CASE priority WHEN 1 THEN 'silver.repositories' WHEN 2 THEN 'repository_list' ELSE 'sn_devops_repository' END AS listed_in,
  cast(NULL AS STRING) AS inputs
FROM (SELECT *, row_number() OVER (PARTITION BY repository_id ORDER BY priority, path, archived DESC) AS place FROM identified) ranked
WHERE place = 1
UNION ALL
SELECT NULL, NULL, NULL, NULL, NULL, NULL, {{template "digest.repositories" .}}
