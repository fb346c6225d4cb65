CREATE TABLE IF NOT EXISTS {{table . "coverage_history"}} (
  day DATE NOT NULL,
  team_id STRING,
  criticality STRING,
  repositories BIGINT NOT NULL,
  owned BIGINT NOT NULL
)
