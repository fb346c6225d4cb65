-- The table and its one row arrive in one commit, so there is never a second row.
CREATE TABLE IF NOT EXISTS `main`.`bronze_servicenow`.`_nowlake_lease`
COMMENT 'Which nowlake run may write this source. Do not edit or drop.'
AS SELECT
  cast(0 AS BIGINT) AS epoch,
  cast(NULL AS STRING) AS token,
  cast(NULL AS STRING) AS holder,
  current_timestamp AS expires_at
