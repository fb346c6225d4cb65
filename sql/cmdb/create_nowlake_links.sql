-- See write_links.sql.
CREATE TABLE IF NOT EXISTS {{table . "nowlake_links"}} (
  kind STRING,
  application_id STRING,
  repository_id STRING,
  link_source STRING,
  confidence STRING,
  evidence STRING,
  source_records STRING,
  linked_at TIMESTAMP,
  repository STRING,
  reason STRING,
  inputs STRING
)
