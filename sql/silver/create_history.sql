CREATE OR REPLACE VIEW {{table .Silver .History}} AS
{{include "silver/typed" .}}
