-- Coverage at each criticality, now and at the baseline: the critical first, and repositories with no application last.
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
levels AS (
  SELECT is_linked, criticality, sum(repositories) AS repositories, sum(owned) AS owned,
    sum(repositories_before) AS repositories_before, sum(owned_before) AS owned_before
  FROM coverage_counts
  GROUP BY is_linked, criticality
),
labels AS (
  SELECT criticality, max(criticality_label) AS label, max(if(is_critical, 1, 0)) AS is_critical
  FROM `silver_servicenow`.`nowlake_applications`
  GROUP BY criticality
)
SELECT c.is_linked, coalesce(l.label, c.criticality) AS criticality_label,
  cast(c.repositories AS BIGINT) AS repositories, cast(c.owned AS BIGINT) AS owned,
  cast(if(c.criticality IS NULL, NULL, c.repositories_before) AS BIGINT) AS repositories_before,
  cast(if(c.criticality IS NULL, NULL, c.owned_before) AS BIGINT) AS owned_before
FROM levels c
LEFT JOIN labels l ON l.criticality = c.criticality
WHERE c.repositories > 0
ORDER BY c.is_linked DESC, coalesce(l.is_critical, 0) DESC,
  lower(c.criticality) IN ('low', 'very low') NULLS LAST, -- the stock high, medium and low are not in the alphabet's order
  c.criticality
