CREATE TABLE IF NOT EXISTS `silver`.`teams` (
  team_id STRING NOT NULL,
  name STRING NOT NULL,
  description STRING,
  email STRING,
  manager STRING,
  updated_at TIMESTAMP NOT NULL
)
