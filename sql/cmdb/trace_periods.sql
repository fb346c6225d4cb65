-- A period of format 1 does not name its records. It is taken to come from a record whose text has held the repository's own name.
MERGE INTO {{table .Schema "app_repo_mapping_history"}} t
USING (
  SELECT h.repository_id, min(v.sys_id) AS source_record
  FROM (SELECT DISTINCT repository_id FROM {{table .Schema "app_repo_mapping_history"}} WHERE source_records IS NULL AND link_source = {{literal .Source}}) h
  JOIN (
    SELECT sys_id, lower({{template "cmdb.text" .Columns}}) AS text FROM {{table .Schema (print .As "_history")}} WHERE lower(sys_id) IN ({{literals .Records}})
  ) v ON {{rewrite "trim(v.text)" `^.*[/:]|[.]git$` ""}} = lower(split_part(h.repository_id, '/', -1))
  GROUP BY h.repository_id
) s
ON t.source_records IS NULL AND t.link_source = {{literal .Source}} AND t.repository_id = s.repository_id
WHEN MATCHED THEN UPDATE SET source_records = s.source_record
