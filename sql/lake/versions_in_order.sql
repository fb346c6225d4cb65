SELECT * FROM ({{include "lake/versions" .}}) AS live ORDER BY lower(sys_id)
