-- The last day that the model has data for, by the instance's clock. NULL if it has none.
SELECT max(day) AS day
FROM (
  SELECT max(day) AS day FROM {{table .Silver "coverage_history"}}
  UNION ALL
  SELECT cast(max(coalesce(valid_to, valid_from)) AS DATE) FROM {{table .Silver "application_owner_history"}}
  UNION ALL
  SELECT cast(max(coalesce(valid_to, valid_from)) AS DATE) FROM {{table .Silver "app_repo_mapping_history"}}
) days
