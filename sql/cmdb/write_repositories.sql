-- One row for each repository of the shared table, the user's file and the instance. The first of them gives its id.
CREATE OR REPLACE TABLE {{table .Schema "nowlake_repositories"}} {{include "engine/record_table_options" "inputs"}} AS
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
-- A URL's path may differ from the full name beside it. It is another name of the repository if it ends alike, which a home page does not.
names AS (
  SELECT *, if(in_url <> lower(path) AND split_part(in_url, '/', -1) = lower(split_part(path, '/', -1)), in_url, NULL) AS url_path
  FROM (
    SELECT priority, repository_id, name, archived,
      coalesce({{template "name.host" "by_url"}}, {{template "name.host" "by_name"}}) AS host,
      if(by_url IS NULL OR by_name LIKE '%/%', {{template "name.path" "by_name"}}, {{template "name.path" "by_url"}}) AS path,
      lower({{template "name.path" "by_url"}}) AS in_url
    FROM addresses
  ) parted
),
-- The instance may know a repository by its bare name alone, by another name of its host, or by a URL whose path
-- is not the listed full name. None makes it a new one.
compared AS (
  SELECT *, coalesce(lower(path), '#' || repository_id) AS same_path,
    if(priority = 3 AND path_first_in < 3 AND host_first_in = 3 AND host NOT IN ({{template "name.public_hosts"}}), NULL, host) AS known_host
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
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, {{template "digest.repositories" .}}
