-- Spark's behaviour, where DuckDB's own differs.
USE nowlake;
SET TimeZone = 'UTC';
SET default_null_order = 'nulls_first_on_asc_last_on_desc';
-- Rows have no order unless a query gives one, and a large table is built a third faster for it.
SET preserve_insertion_order = false;
