-- The snapshot that the present is compared with: the last before the period, else the first of all.
baseline AS (
  SELECT team_id, criticality, repositories, owned
  FROM {{table .Silver "coverage_history"}}
  WHERE day = (
    SELECT coalesce(max(CASE WHEN day < cast({{literal .Since}} AS DATE) THEN day END), min(day))
    FROM {{table .Silver "coverage_history"}}
  )
)
