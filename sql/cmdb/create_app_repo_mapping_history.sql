-- Every link that the CMDB has given, whoever holds its row in the shared table.
CREATE TABLE IF NOT EXISTS {{table . "app_repo_mapping_history"}} (
  application_id STRING NOT NULL,
  repository_id STRING NOT NULL,
  link_source STRING NOT NULL,
  linked_at TIMESTAMP NOT NULL,
  valid_from TIMESTAMP NOT NULL,
  valid_to TIMESTAMP,
  source_records STRING -- the sys_ids of the records that the link comes from, separated by commas
) {{include "engine/record_table_options" "valid_from,valid_to"}}
