-- The last day that the model has data for, by the instance's clock. NULL if it has none.
-- The maximum is taken once, over the union: Delta answers a table's own max(day) from its statistics, which fails over Thrift.
SELECT max(day) AS day
FROM (
  SELECT day FROM `silver_servicenow`.`coverage_history`
  UNION ALL
  SELECT cast(coalesce(valid_to, valid_from) AS DATE) FROM `silver_servicenow`.`application_owner_history`
  UNION ALL
  SELECT cast(coalesce(valid_to, valid_from) AS DATE) FROM `silver_servicenow`.`app_repo_mapping_history`
) days
