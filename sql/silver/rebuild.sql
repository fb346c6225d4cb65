CREATE OR REPLACE TABLE {{table .Silver .As}} {{include "engine/record_table_options" "sys_id"}} AS
{{include "silver/typed" .}}
