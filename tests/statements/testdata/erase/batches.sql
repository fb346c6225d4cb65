-- How much of each batch has to be read.
SELECT _seq, cast(sum(length(_raw_payload)) AS BIGINT) AS size
FROM `bronze_servicenow`.`u_item`
WHERE _raw_payload IS NOT NULL AND (false
  OR regexp_like(_raw_payload, '"email(_display|:served|[.][^"]*)?"\s*:\s*("[^"]|[^"n\s])')
  OR regexp_like(_raw_payload, '(?i)<hex>|<hex>')
  OR regexp_like(_raw_payload, '[.](name)"\s*:'))
GROUP BY _seq
ORDER BY _seq
