CREATE OR REPLACE TABLE {{table .Silver .As}} {{include "engine/table_options" .}} AS
{{include "silver/typed" .}}
