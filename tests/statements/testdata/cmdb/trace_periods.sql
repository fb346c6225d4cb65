-- A period of format 1 does not name its records. It is taken to come from a record whose text has held the repository's own name.
MERGE INTO `silver_servicenow`.`app_repo_mapping_history` t
USING (
  SELECT h.repository_id, min(v.sys_id) AS source_record
  FROM (SELECT DISTINCT repository_id FROM `silver_servicenow`.`app_repo_mapping_history` WHERE source_records IS NULL AND link_source = 'cmdb_rel_ci') h
  JOIN (
    SELECT sys_id, lower(coalesce(cast(`name` AS STRING), cast(NULL AS STRING))) AS text FROM `silver_servicenow`.`cmdb_ci_appl_history` WHERE lower(sys_id) IN ('<hex>')
  ) v ON regexp_replace(trim(v.text),
      '^.*[/:]|[.]git$', '', 'g') = lower(split_part(h.repository_id, '/', -1))
  GROUP BY h.repository_id
) s
ON t.source_records IS NULL AND t.link_source = 'cmdb_rel_ci' AND t.repository_id = s.repository_id
WHEN MATCHED THEN UPDATE SET source_records = s.source_record
