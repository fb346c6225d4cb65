SELECT _seq, cast(sum(length(_raw_payload)) AS BIGINT) AS size
FROM {{table .Bronze .As}}
WHERE _raw_payload IS NOT NULL
GROUP BY _seq
ORDER BY _seq
