CREATE TABLE IF NOT EXISTS {{table .Bronze "nowlake_state"}} (name STRING, epoch BIGINT, state STRING) {{include "engine/table_options" .}}
