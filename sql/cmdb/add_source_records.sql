-- Format 1 did not say which records a link comes from.
ALTER TABLE {{table .Schema "app_repo_mapping_history"}} ADD COLUMN source_records STRING
