-- How much differs, a row for each table: the only query of a run in which nothing does.
WITH {{template "cmdb/with_records" .}},
{{template "cmdb/with_changes" .}},
wanted_app_repo_mapping AS (
  SELECT application_id, repository_id, link_source, coalesce(linked_at, cast({{literal .Now}} AS TIMESTAMP)) AS linked_at
  FROM {{table .Schema "nowlake_links"}} WHERE kind = 'link'
),
{{template "cmdb/with_plan" .}}
SELECT table_name, count_if(is_due) AS due, count_if(is_held) AS left_out,
  count(mark) AS own, count(next_mark) AS kept, count_if(is_doubled) AS doubled
FROM plan GROUP BY table_name
UNION ALL
SELECT 'app_repo_mapping_history', count(*), 0, (SELECT count(*) FROM {{table .Schema "app_repo_mapping_history"}}), 0, 0 FROM link_changes
UNION ALL
SELECT 'application_owner_history', count(*), 0, 0, 0, 0 FROM owner_changes
UNION ALL
SELECT 'coverage_history', if(count(*) = 0, 1, 0), 0, 0, 0, 0 FROM {{table .Schema "coverage_history"}} WHERE day = cast({{literal .Today}} AS DATE)
UNION ALL
SELECT 'unlinked', 0, count(*), 0, 0, 0 FROM ({{template "cmdb/rejects" .}}) rejects
UNION ALL
SELECT 'nowlake_repository_list', if({{template "digest.stored" (table .Schema "nowlake_repository_list")}} = {{literal .ListDigest}}, 0, 1), 0, 0, 0, 0
UNION ALL
SELECT 'nowlake_repositories', if(inputs = {{template "digest.repositories" .}}, 0, 1), 0, listed, live, 0
FROM (
  SELECT max(inputs) AS inputs, count(repository_id) AS listed, count(CASE WHEN NOT archived THEN 1 END) AS live FROM {{table .Schema "nowlake_repositories"}}
) stored
UNION ALL
SELECT 'nowlake_components', if({{template "digest.stored" (table .Schema "nowlake_components")}} = {{template "digest.components" .}}, 0, 1), 0, 0, 0, 0
UNION ALL
SELECT 'nowlake_links', if({{template "digest.stored" (table .Schema "nowlake_links")}} = {{template "digest.links" .}}, 0, 1), 0, 0, 0, 0
UNION ALL
SELECT 'nowlake_contacts', if({{template "digest.stored" (table .Schema "nowlake_contacts")}} = {{template "digest.contacts" .}}, 0, 1), 0, 0, 0, 0
