-- Coverage of each team, now and at the baseline: the most repositories without an owner first.
WITH {{template "report/with_coverage_counts" .}},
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
LEFT JOIN {{table .Silver "nowlake_names"}} n ON n.id = t.team_id
WHERE t.repositories > 0
ORDER BY repositories - owned DESC, repositories DESC, team
