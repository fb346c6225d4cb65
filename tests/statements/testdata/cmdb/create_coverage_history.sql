CREATE TABLE IF NOT EXISTS `silver_servicenow`.`coverage_history` (
  day DATE NOT NULL,
  team_id STRING,
  criticality STRING,
  repositories BIGINT NOT NULL,
  owned BIGINT NOT NULL
)
