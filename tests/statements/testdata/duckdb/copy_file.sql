CHECKPOINT nowlake;
ATTACH 'nowlake.duckdb' AS fresh;
COPY FROM DATABASE nowlake TO fresh;
CHECKPOINT fresh
