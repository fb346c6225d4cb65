-- Ends the period of each application whose team or owner has changed, and begins its next.
MERGE INTO `silver_servicenow`.`application_owner_history` t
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

  SELECT c.*, step.ending, greatest(old_from, cast('<time>' AS TIMESTAMP)) AS moment
  FROM owner_changes c
  CROSS JOIN (SELECT true AS ending UNION ALL SELECT false) step
  WHERE if(step.ending, c.old_from IS NOT NULL, c.is_present)
) s
ON s.ending AND t.application_id = s.application_id AND t.valid_to IS NULL
WHEN MATCHED THEN UPDATE SET valid_to = s.moment
WHEN NOT MATCHED AND NOT s.ending THEN INSERT (application_id, team_id, owner_id, valid_from, valid_to)
  VALUES (s.application_id, s.team_id, s.owner_id, s.moment, NULL)
