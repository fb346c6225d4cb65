-- Ends the periods of links that went and begins those of links that came. A change of source does both.
-- A link that now comes from other records of the same source keeps its period.
MERGE INTO `silver_servicenow`.`app_repo_mapping_history` t
USING (
  WITH link_changes AS (
  SELECT application_id, repository_id, l.link_source, l.source_records, h.link_source AS old_source, h.valid_from AS old_from,
    coalesce(h.linked_at, l.linked_at, cast('<time>' AS TIMESTAMP)) AS linked_at
  FROM (SELECT * FROM `silver_servicenow`.`nowlake_links` WHERE kind = 'link') l
  FULL JOIN (SELECT * FROM `silver_servicenow`.`app_repo_mapping_history` WHERE valid_to IS NULL) h USING (application_id, repository_id)
  WHERE l.link_source IS DISTINCT FROM h.link_source OR l.source_records IS DISTINCT FROM h.source_records
),
owner_changes AS (
  SELECT application_id, a.team_id, a.owner_id, a.name IS NOT NULL AS is_present, h.valid_from AS old_from
  FROM (SELECT * FROM `silver_servicenow`.`nowlake_contacts` WHERE application_id IS NOT NULL) a
  FULL JOIN (SELECT * FROM `silver_servicenow`.`application_owner_history` WHERE valid_to IS NULL) h USING (application_id)
  WHERE a.name IS NULL OR h.valid_from IS NULL OR a.team_id IS DISTINCT FROM h.team_id OR a.owner_id IS DISTINCT FROM h.owner_id
)

  SELECT c.*, step.action,
    least(linked_at, cast('<time>' AS TIMESTAMP)) AS moment
  FROM link_changes c
  CROSS JOIN (SELECT 'end' AS action UNION ALL SELECT 'begin' UNION ALL SELECT 'keep') step
  WHERE CASE WHEN c.link_source = c.old_source THEN step.action = 'keep'
    ELSE step.action = 'end' AND c.old_source IS NOT NULL OR step.action = 'begin' AND c.link_source IS NOT NULL END
) s
ON s.action <> 'begin' AND t.application_id = s.application_id AND t.repository_id = s.repository_id AND t.valid_to IS NULL
WHEN MATCHED AND s.action = 'end' THEN UPDATE SET valid_to = s.moment
WHEN MATCHED THEN UPDATE SET source_records = s.source_records
WHEN NOT MATCHED AND s.action = 'begin' THEN INSERT (application_id, repository_id, link_source, linked_at, valid_from, valid_to, source_records)
  VALUES (s.application_id, s.repository_id, s.link_source, s.linked_at, s.moment, NULL, s.source_records)
