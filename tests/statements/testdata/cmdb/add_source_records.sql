-- Format 1 did not say which records a link comes from.
ALTER TABLE `main`.`bronze_servicenow`.`app_repo_mapping_history` ADD COLUMN source_records STRING
