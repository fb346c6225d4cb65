-- How much of each batch has to be read.
SELECT _seq, cast(sum(length(_raw_payload)) AS BIGINT) AS size
FROM {{table .Bronze .As}}
WHERE {{template "erase.suspects" .Suspects}}
GROUP BY _seq
ORDER BY _seq
