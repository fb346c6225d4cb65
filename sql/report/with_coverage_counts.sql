{{template "report/with_baseline" .}},
-- Each repository now, beside the baseline. A snapshot does not say which repositories had no application,
-- so the baseline is known only for a team or a criticality that is set.
coverage_counts AS (
  SELECT is_linked, team_id, criticality, 1 AS repositories, if(is_owned, 1, 0) AS owned, 0 AS repositories_before, 0 AS owned_before
  FROM {{table .Silver "nowlake_coverage"}}
  UNION ALL
  SELECT true, team_id, criticality, 0, 0, repositories, owned FROM baseline
)
