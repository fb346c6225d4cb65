-- A fixed name, so that a file called silver.duckdb does not clash with the schema.
-- Each checkpoint writes a table's last row group anew, so with wide rows they must be small.
ATTACH 'nowlake.duckdb' AS nowlake (ROW_GROUP_SIZE 2048);
-- A query that outgrows memory spills beside the file, not into the working folder.
SET temp_directory = 'nowlake.duckdb.tmp'
