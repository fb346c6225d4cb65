-- The user's file of repositories, as it was last read.
CREATE OR REPLACE TABLE `silver_servicenow`.`nowlake_repository_list`  AS
SELECT nullif(id, '') AS repository_id, nullif(name, '') AS name, nullif(url, '') AS url, archived, nullif(application, '') AS application,
  '<hex>' AS inputs
FROM read_parquet('<file>')
