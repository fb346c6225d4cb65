-- See write_repositories.sql.
CREATE TABLE IF NOT EXISTS {{table . "nowlake_repositories"}} (
  repository_id STRING,
  full_name STRING,
  host STRING,
  path STRING,
  archived BOOLEAN,
  listed_in STRING,
  inputs STRING
)
