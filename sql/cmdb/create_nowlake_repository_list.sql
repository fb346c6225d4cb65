-- The user's file of repositories, as it was last read.
CREATE TABLE IF NOT EXISTS {{table . "nowlake_repository_list"}} (
  repository_id STRING,
  name STRING,
  url STRING,
  archived BOOLEAN,
  application STRING,
  file_digest STRING
)
