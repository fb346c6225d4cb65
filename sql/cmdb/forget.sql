-- Takes out the ended periods of links that came from erased records, or from a column that may no longer be stored.
MERGE INTO {{table .Schema "app_repo_mapping_history"}} t
USING (
  WITH periods AS (
    SELECT application_id, repository_id, link_source, coalesce(source_records, '') AS source_records,
      lower(source_record) AS source_record
    FROM (SELECT *, explode(split(coalesce(source_records, ''), ',')) AS source_record FROM {{table .Schema "app_repo_mapping_history"}} WHERE valid_to IS NOT NULL) parted
  )
  SELECT DISTINCT application_id, repository_id, link_source, source_records
  FROM (
    SELECT * FROM periods WHERE lower(application_id) {{template "cmdb.among" .Applications}} OR source_record {{template "cmdb.among" .Records}}
    {{- range .Columns}}
    UNION ALL
    -- A period of format 1 does not name its records, so its source alone decides.
    SELECT * FROM periods WHERE link_source = {{literal .Source}} AND (source_records = '' OR source_record IN (SELECT lower(sys_id) FROM {{table $.Bronze .As}}))
    {{- end}}
  ) doomed
) s
ON t.valid_to IS NOT NULL AND t.application_id = s.application_id AND t.repository_id = s.repository_id AND t.link_source = s.link_source
  AND coalesce(t.source_records, '') = s.source_records
WHEN MATCHED THEN DELETE
