-- Each change of an application's team or owner in the period, the newest first. An application's first period is no change.
WITH periods AS (
  SELECT application_id, valid_from, team_id, owner_id,
    row_number() OVER in_turn AS place, lag(team_id) OVER in_turn AS old_team_id, lag(owner_id) OVER in_turn AS old_owner_id
  FROM `silver_servicenow`.`application_owner_history`
  WINDOW in_turn AS (PARTITION BY application_id ORDER BY valid_from, valid_to NULLS LAST)
),
changes AS (
  SELECT application_id, valid_from, 'team' AS changed, old_team_id AS old_id, team_id AS new_id FROM periods WHERE place > 1
  UNION ALL
  SELECT application_id, valid_from, 'owner', old_owner_id, owner_id FROM periods WHERE place > 1
)
SELECT c.valid_from AS changed_at, coalesce(a.name, c.application_id) AS application_name, c.changed,
  coalesce(o.name, c.old_id) AS old_name, coalesce(n.name, c.new_id) AS new_name
FROM changes c
LEFT JOIN `silver_servicenow`.`nowlake_applications` a ON a.application_id = c.application_id
LEFT JOIN `silver_servicenow`.`nowlake_names` o ON o.id = c.old_id
LEFT JOIN `silver_servicenow`.`nowlake_names` n ON n.id = c.new_id
WHERE c.old_id IS DISTINCT FROM c.new_id AND c.valid_from >= cast('<time>' AS TIMESTAMP)
ORDER BY changed_at DESC, application_name, c.application_id, c.changed
