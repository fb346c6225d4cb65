-- One row for each listed repository that is not archived. Of several applications, one that has an owner and is critical counts.
CREATE OR REPLACE VIEW `silver_servicenow`.`nowlake_coverage` AS
SELECT r.repository_id, r.full_name, o.application_id IS NOT NULL AS is_linked, coalesce(o.has_owner, false) AS is_owned,
  o.application_id, o.team_id, o.criticality
FROM `silver_servicenow`.`repositories` r
LEFT JOIN (
  SELECT l.repository_id, a.application_id, a.has_owner, a.team_id, a.criticality,
    row_number() OVER (PARTITION BY l.repository_id ORDER BY a.has_owner DESC, a.is_retired, a.is_critical DESC, a.application_id) AS place
  FROM `silver_servicenow`.`repository_owners` l JOIN `silver_servicenow`.`nowlake_applications` a ON a.application_id = l.application_id
) o ON o.repository_id = r.repository_id AND o.place = 1
WHERE NOT r.archived
