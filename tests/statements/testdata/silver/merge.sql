-- A changed row is taken out and put in again, not updated: DuckDB would rewrite every
-- row group that an update touches, and to Delta's deletion vectors the two are the same.
-- There is no upper bound on the batches, so however late or often this runs, it writes what is newest.
MERGE INTO `silver_servicenow`.`u_item` AS t
USING (
  SELECT changed.*, steps._take_out
  FROM (SELECT
  sys_id,
  value0 AS `email`,
  value1 AS `name`,
  value2 AS `size`,
  value3 AS `sys_class_name`,
  value4 AS `sys_created_on`,
  value6 AS `sys_mod_count`,
  value7 AS `sys_updated_on`,
  value8 AS `tags`,
  nullif(concat_ws(',', cast(NULL AS STRING),
    CASE WHEN value2 IS NULL AND text2 IS NOT NULL THEN 'size' END,
    CASE WHEN value4 IS NULL AND text4 IS NOT NULL THEN 'sys_created_on' END,
    CASE WHEN value6 IS NULL AND text6 IS NOT NULL THEN 'sys_mod_count' END,
    CASE WHEN value7 IS NULL AND text7 IS NOT NULL THEN 'sys_updated_on' END), '') AS _unfit,
  `_change`
FROM (
  SELECT sys_id, `_change`,
    text0 AS value0,
    text1 AS value1,
    CASE WHEN cast(cast2 AS STRING) = text2 THEN cast2 END AS value2, text2,
    text3 AS value3,
    CASE WHEN length(text4) = 19 AND cast(cast4 AS STRING) = text4 THEN cast4 END AS value4, text4,
    CASE WHEN cast(cast6 AS STRING) = text6 THEN cast6 END AS value6, text6,
    CASE WHEN length(text7) = 19 AND cast(cast7 AS STRING) = text7 THEN cast7 END AS value7, text7,
    split(text8, ',') AS value8
  FROM (
    SELECT sys_id, `_change`,
      nullif(fields.`email`, '') AS text0,
      nullif(fields.`name`, '') AS text1,
      nullif(fields.`size`, '') AS text2, try_cast(nullif(fields.`size`, '') AS BIGINT) AS cast2,
      nullif(fields.`sys_class_name`, '') AS text3,
      nullif(fields.`sys_created_on`, '') AS text4, try_cast(nullif(fields.`sys_created_on`, '') AS TIMESTAMP) AS cast4,
      nullif(fields.`sys_mod_count`, '') AS text6, try_cast(nullif(fields.`sys_mod_count`, '') AS BIGINT) AS cast6,
      nullif(fields.`sys_updated_on`, '') AS text7, try_cast(nullif(fields.`sys_updated_on`, '') AS TIMESTAMP) AS cast7,
      nullif(fields.`tags`, '') AS text8
    FROM (
      SELECT sys_id, `_change`, from_json(_raw_payload, '`sys_id` STRING, `email` STRING, `name` STRING, `size` STRING, `sys_class_name` STRING, `sys_created_on` STRING, `sys_mod_count` STRING, `sys_updated_on` STRING, `tags` STRING') AS fields
      FROM (SELECT e.sys_id, e._raw_payload, e._change
FROM `bronze_servicenow`.`u_item_envelope` AS e
SEMI JOIN (
  SELECT sys_id, max(_seq) AS _seq FROM `bronze_servicenow`.`u_item_envelope` WHERE _seq > 1 GROUP BY sys_id
) AS newest ON newest.sys_id = e.sys_id AND newest._seq = e._seq
WHERE e._seq > 1) AS versions
    ) AS parsed
  ) AS texts
) AS typed) AS changed
  CROSS JOIN (VALUES (true), (false)) AS steps(_take_out)
) AS s
ON t.sys_id = CASE WHEN s._take_out THEN s.sys_id END
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT s._take_out AND s._change <> 'delete' THEN
  INSERT (sys_id, `email`, `name`, `size`, `sys_class_name`, `sys_created_on`, `sys_mod_count`, `sys_updated_on`, `tags`, _unfit)
  VALUES (s.sys_id, s.`email`, s.`name`, s.`size`, s.`sys_class_name`, s.`sys_created_on`, s.`sys_mod_count`, s.`sys_updated_on`, s.`tags`, s._unfit)
