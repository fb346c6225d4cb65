-- A fixed name, so that a file called silver.duckdb does not clash with the schema.
ATTACH {{literal .}} AS nowlake
