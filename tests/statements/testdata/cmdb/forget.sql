-- Takes out the ended periods of links that came from erased records, or from a column that may no longer be stored.
MERGE INTO `silver_servicenow`.`app_repo_mapping_history` t
USING (
  WITH periods AS (
    SELECT application_id, repository_id, link_source, coalesce(source_records, '') AS source_records,
      lower(source_record) AS source_record
    FROM (SELECT *, explode(split(coalesce(source_records, ''), ',')) AS source_record FROM `silver_servicenow`.`app_repo_mapping_history` WHERE valid_to IS NOT NULL) parted
  )
  SELECT DISTINCT application_id, repository_id, link_source, source_records
  FROM (
    SELECT * FROM periods WHERE lower(application_id) IN ('<hex>') OR source_record IN ('<hex>', '<hex>', '<hex>', '<hex>')
  ) doomed
) s
ON t.valid_to IS NOT NULL AND t.application_id = s.application_id AND t.repository_id = s.repository_id AND t.link_source = s.link_source
  AND coalesce(t.source_records, '') = s.source_records
WHEN MATCHED THEN DELETE
