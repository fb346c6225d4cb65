-- How much differs, a row for each table: the only query of a run in which nothing does.
WITH {{template "cmdb/with_records" .}},
{{template "cmdb/with_links" .}},
wanted_app_repo_mapping AS (SELECT * FROM links),
{{template "cmdb/with_plan" .}}
SELECT table_name, count_if(is_due) AS due, count_if(is_held) AS left_out,
  count(mark) AS own, count(next_mark) AS kept, count_if(is_doubled) AS doubled
FROM plan GROUP BY table_name
UNION ALL
SELECT 'app_repo_mapping_history', count(*), 0, (SELECT count(*) FROM {{table .Schema "app_repo_mapping_history"}}), 0, 0 FROM link_changes
UNION ALL
SELECT 'unlinked', 0, count(*), 0, 0, 0 FROM rejects
