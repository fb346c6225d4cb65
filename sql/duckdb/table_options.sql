{{/* DuckDB needs no options for a table that changes in small batches. */}}
