-- Spark's behaviour, where DuckDB's own differs.
USE nowlake;
SET TimeZone = 'UTC';
SET default_null_order = 'nulls_first_on_asc_last_on_desc';
