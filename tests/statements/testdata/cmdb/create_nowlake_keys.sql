-- A row for each key of a shared table that a source holds. See with_found.sql.
CREATE TABLE IF NOT EXISTS `silver`.`nowlake_keys` (
  source_name STRING NOT NULL,
  table_name STRING NOT NULL,
  id STRING NOT NULL,
  second_id STRING NOT NULL, -- a link's repository, or empty
  kind STRING,               -- NULL while a write is under way
  mark STRING,               -- of the row that is there, if one is
  next_mark STRING           -- of the row that is being written, if one is
)
