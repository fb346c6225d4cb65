{{/* What Bronze holds up to a batch. It differs if rows behind a cursor came or went, or if this is another Bronze. */}}
SELECT count(*) AS stored, coalesce(max(CASE WHEN _seq = {{.UpTo}} THEN _batch_id END), '') AS run
FROM {{table .Schema .As}}
WHERE _seq <= {{.UpTo}}
