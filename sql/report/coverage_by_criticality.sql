-- Coverage at each criticality, now and at the baseline: the critical first, and repositories with no application last.
WITH {{template "report/with_coverage_counts" .}},
levels AS (
  SELECT is_linked, criticality, sum(repositories) AS repositories, sum(owned) AS owned,
    sum(repositories_before) AS repositories_before, sum(owned_before) AS owned_before
  FROM coverage_counts
  GROUP BY is_linked, criticality
),
labels AS (
  SELECT criticality, max(criticality_label) AS label, max(if(is_critical, 1, 0)) AS is_critical
  FROM {{table .Silver "nowlake_applications"}}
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
