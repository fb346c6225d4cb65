CREATE OR REPLACE VIEW `silver_servicenow`.`u_item_history` AS
SELECT
  sys_id,
  value0 AS `email`,
  value1 AS `name`,
  value2 AS `size`,
  value3 AS `sys_class_name`,
  value4 AS `sys_created_on`,
  value6 AS `sys_mod_count`,
  value7 AS `sys_updated_on`,
  nullif(concat_ws(',', cast(NULL AS STRING),
    CASE WHEN value2 IS NULL AND text2 IS NOT NULL THEN 'size' END,
    CASE WHEN value4 IS NULL AND text4 IS NOT NULL THEN 'sys_created_on' END,
    CASE WHEN value6 IS NULL AND text6 IS NOT NULL THEN 'sys_mod_count' END,
    CASE WHEN value7 IS NULL AND text7 IS NOT NULL THEN 'sys_updated_on' END), '') AS _unfit,
  `_from` AS `valid_from`,
  `_to` AS `valid_to`,
  `_seq`
FROM (
  SELECT sys_id, `_from`, `_to`, `_seq`,
    text0 AS value0,
    text1 AS value1,
    CASE WHEN cast(cast2 AS STRING) = text2 THEN cast2 END AS value2, text2,
    text3 AS value3,
    CASE WHEN length(text4) = 19 AND cast(cast4 AS STRING) = text4 THEN cast4 END AS value4, text4,
    CASE WHEN cast(cast6 AS STRING) = text6 THEN cast6 END AS value6, text6,
    CASE WHEN length(text7) = 19 AND cast(cast7 AS STRING) = text7 THEN cast7 END AS value7, text7
  FROM (
    SELECT sys_id, `_from`, `_to`, `_seq`,
      nullif(fields.`email`, '') AS text0,
      nullif(fields.`name`, '') AS text1,
      nullif(fields.`size`, '') AS text2, try_cast(nullif(fields.`size`, '') AS BIGINT) AS cast2,
      nullif(fields.`sys_class_name`, '') AS text3,
      nullif(fields.`sys_created_on`, '') AS text4, try_cast(nullif(fields.`sys_created_on`, '') AS TIMESTAMP) AS cast4,
      nullif(fields.`sys_mod_count`, '') AS text6, try_cast(nullif(fields.`sys_mod_count`, '') AS BIGINT) AS cast6,
      nullif(fields.`sys_updated_on`, '') AS text7, try_cast(nullif(fields.`sys_updated_on`, '') AS TIMESTAMP) AS cast7
    FROM (
      SELECT sys_id, `_from`, `_to`, `_seq`, from_json(_raw_payload, '`sys_id` STRING, `email` STRING, `name` STRING, `size` STRING, `sys_class_name` STRING, `sys_created_on` STRING, `sys_mod_count` STRING, `sys_updated_on` STRING') AS fields
      FROM (SELECT * FROM (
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
        SELECT sys_id, _raw_payload, _change, _seq, _ingestion_timestamp AS seen, CASE WHEN length(_hwm_value) = 19 AND cast(moment AS STRING) = _hwm_value THEN moment END AS stamp
        FROM (SELECT *, try_cast(_hwm_value AS TIMESTAMP) AS moment FROM `bronze_servicenow`.`u_item_envelope`) AS versions
      ) AS stamped
    ) AS paired
  ) AS begun
) AS ended
WHERE _change <> 'delete') AS versions
    ) AS parsed
  ) AS texts
) AS typed
