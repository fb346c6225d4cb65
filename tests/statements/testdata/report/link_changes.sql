-- Each link that came or went in the period, the newest first.
-- A change of source ends one period and begins the next at the same moment, and is neither.
WITH periods AS (
  SELECT application_id, repository_id, linked_at, valid_from, valid_to,
    lag(valid_to) OVER in_turn AS previous_to, lead(valid_from) OVER in_turn AS next_from
  FROM `silver_servicenow`.`app_repo_mapping_history`
  WINDOW in_turn AS (PARTITION BY application_id, repository_id ORDER BY valid_from, valid_to NULLS LAST)
),
first_run AS (SELECT min(valid_from) AS moment FROM `silver_servicenow`.`application_owner_history`),
changes AS (
  SELECT p.application_id, p.repository_id, p.valid_from AS changed_at, 'linked' AS changed
  FROM periods p CROSS JOIN first_run f
  -- What the first run found is no change either. It dates its links back to linked_at, where later runs give their own time.
  WHERE p.previous_to < p.valid_from
    OR p.previous_to IS NULL AND (p.valid_from > p.linked_at OR p.valid_from > f.moment)
  UNION ALL
  SELECT application_id, repository_id, valid_to, 'unlinked'
  FROM periods
  WHERE valid_to IS NOT NULL AND (next_from IS NULL OR next_from > valid_to)
)
SELECT c.changed_at, coalesce(r.full_name, c.repository_id) AS repository, c.changed,
  coalesce(a.name, c.application_id) AS application_name, a.team_name
FROM changes c
LEFT JOIN `silver_servicenow`.`repositories` r ON r.repository_id = c.repository_id
LEFT JOIN `silver_servicenow`.`nowlake_applications` a ON a.application_id = c.application_id
WHERE c.changed_at >= cast('<time>' AS TIMESTAMP)
ORDER BY c.changed_at DESC, repository, c.repository_id, c.changed DESC, application_name, c.application_id
