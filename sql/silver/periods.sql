{{/*
Every version, with the time from which it held: its stamp, or when it was seen if the
stamp cannot be that time (missing, in the future, unchanged, or from before the last version).
*/}}
SELECT * FROM (
  SELECT sys_id, _raw_payload, _change, _seq, _from, lead(_from) OVER (PARTITION BY sys_id ORDER BY _seq) AS _to
  FROM (
    SELECT sys_id, _raw_payload, _change, _seq,
      max(CASE WHEN stamp <= seen AND (seen_before IS NULL
          OR stamp IS DISTINCT FROM stamp_before AND stamp >= seen_before - INTERVAL 10 MINUTE) THEN stamp ELSE seen END)
        OVER (PARTITION BY sys_id ORDER BY _seq ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _from
    FROM (
      SELECT *,
        lag(stamp) OVER (PARTITION BY sys_id ORDER BY _seq) AS stamp_before,
        lag(seen) OVER (PARTITION BY sys_id ORDER BY _seq) AS seen_before
      FROM (
        SELECT sys_id, _raw_payload, _change, _seq, _ingestion_timestamp AS seen, {{include "silver/cast" .Stamp}} AS stamp
        FROM (SELECT *, try_cast(_hwm_value AS TIMESTAMP) AS moment FROM {{table .Bronze .Envelope}}) AS versions
      ) AS stamped
    ) AS paired
  ) AS begun
) AS ended
WHERE _change <> 'delete'
