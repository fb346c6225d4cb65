-- Each table's newest entry in the run log.
SELECT table_name, started_at, seconds, rows_live, outcome, coalesce(message, '') AS message
FROM (
  SELECT table_name, started_at, seconds, rows_live, outcome, message,
    row_number() OVER (PARTITION BY table_name ORDER BY started_at DESC) AS place
  FROM `bronze_servicenow`.`nowlake_runs`
) ranked
WHERE place = 1
