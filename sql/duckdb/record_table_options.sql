{{/* DuckDB needs no options for a table of records: a purge writes its statistics anew. */}}
