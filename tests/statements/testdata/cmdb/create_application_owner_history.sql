CREATE TABLE IF NOT EXISTS `silver_servicenow`.`application_owner_history` (
  application_id STRING NOT NULL,
  team_id STRING,
  owner_id STRING, -- a user's sys_id, or an address
  valid_from TIMESTAMP NOT NULL,
  valid_to TIMESTAMP
)
