-- Coverage of each team, now and at the baseline: the most repositories without an owner first.
WITH -- The snapshot that the present is compared with: the last before the period, else the first of all.
baseline AS (
  SELECT team_id, criticality, repositories, owned
  FROM `silver_servicenow`.`coverage_history`
  WHERE day = (
    SELECT coalesce(max(CASE WHEN day < cast('<time>' AS DATE) THEN day END), min(day))
    FROM `silver_servicenow`.`coverage_history`
  )
)
,
-- Each repository now, beside the baseline. A snapshot does not say which repositories had no application,
-- so the baseline is known only for a team or a criticality that is set.
coverage_counts AS (
  SELECT is_linked, team_id, criticality, 1 AS repositories, if(is_owned, 1, 0) AS owned, 0 AS repositories_before, 0 AS owned_before
  FROM `silver_servicenow`.`nowlake_coverage`
  UNION ALL
  SELECT true, team_id, criticality, 0, 0, repositories, owned FROM baseline
)
,
teams AS (
  SELECT is_linked, team_id, sum(repositories) AS repositories, sum(owned) AS owned,
    sum(repositories_before) AS repositories_before, sum(owned_before) AS owned_before
  FROM coverage_counts
  GROUP BY is_linked, team_id
)
SELECT t.is_linked, coalesce(n.name, t.team_id) AS team,
  cast(t.repositories AS BIGINT) AS repositories, cast(t.owned AS BIGINT) AS owned,
  cast(if(t.team_id IS NULL, NULL, t.repositories_before) AS BIGINT) AS repositories_before,
  cast(if(t.team_id IS NULL, NULL, t.owned_before) AS BIGINT) AS owned_before
FROM teams t
LEFT JOIN `silver_servicenow`.`nowlake_names` n ON n.id = t.team_id
WHERE t.repositories > 0
ORDER BY repositories - owned DESC, repositories DESC, team
