{{/* About how much memory each batch takes to read. */}}
SELECT _seq, cast(sum(coalesce(length(_raw_payload), 0) + 300) AS BIGINT) AS weight
FROM {{table .Schema .As}}
WHERE _seq > {{.After}} AND _seq <= {{.UpTo}}
GROUP BY _seq
ORDER BY _seq
