-- The platform's six columns, in its order, then the wider ones.
CREATE TABLE IF NOT EXISTS `silver`.`applications` (
  application_id STRING NOT NULL,
  name STRING NOT NULL,
  owner_email STRING,
  criticality STRING,
  app_code STRING,
  updated_at TIMESTAMP NOT NULL,
  natural_key STRING,
  short_description STRING,
  business_criticality STRING,
  operational_status STRING,
  owned_by STRING,
  used_by STRING,
  team_id STRING,
  valid_from TIMESTAMP
)
