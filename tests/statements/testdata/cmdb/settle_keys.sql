-- Step 3 of 3: keep the keys whose rows are there, and forget the others.
MERGE INTO `silver`.`nowlake_keys` t
USING (
  WITH recorded AS (
  SELECT * FROM `silver`.`nowlake_keys`
  WHERE table_name IN ('applications')
),
stored AS (
  SELECT 'applications' AS table_name, t.`application_id` AS id, '' AS second_id,
    '' AS kind, coalesce(cast(unix_timestamp(t.`updated_at`) AS STRING), '') AS stamp,
    concat_ws(',', '',
      coalesce(md5(cast(t.`name` AS STRING)), ''),
      coalesce(md5(cast(t.`owner_email` AS STRING)), ''),
      coalesce(md5(cast(t.`criticality` AS STRING)), ''),
      coalesce(md5(cast(t.`app_code` AS STRING)), ''),
      coalesce(md5(cast(t.`natural_key` AS STRING)), ''),
      coalesce(md5(cast(t.`short_description` AS STRING)), ''),
      coalesce(md5(cast(t.`business_criticality` AS STRING)), ''),
      coalesce(md5(cast(t.`operational_status` AS STRING)), ''),
      coalesce(md5(cast(t.`owned_by` AS STRING)), ''),
      coalesce(md5(cast(t.`used_by` AS STRING)), ''),
      coalesce(md5(cast(t.`team_id` AS STRING)), ''),
      coalesce(md5(cast(cast(t.`updated_at` AS TIMESTAMP) AS STRING)), ''),
      coalesce(md5(cast(cast(t.`valid_from` AS TIMESTAMP) AS STRING)), '')) AS content
  FROM `silver`.`applications` t
),
found AS (
  SELECT table_name, id, second_id, count(*) AS copies, count_if(ours) AS own,
    max(if(ours, kind || '@' || stamp, NULL)) AS mark,
    max(if(ours, kind, NULL)) AS kind, max(if(ours, stamp, NULL)) AS stamp, max(if(ours, content, NULL)) AS content
  FROM (
    SELECT s.*, coalesce(k.source_name = 'servicenow' AND (s.kind || '@' || s.stamp IN (k.mark, k.next_mark)
      OR s.kind = k.kind AND count(*) OVER (PARTITION BY s.table_name, s.id, s.second_id) = 1), false) AS ours
    FROM stored s
    LEFT JOIN recorded k ON k.table_name = s.table_name AND k.id = s.id AND k.second_id = s.second_id
  ) judged
  GROUP BY table_name, id, second_id
)

  SELECT table_name, id, second_id, f.kind, f.mark
  FROM recorded k LEFT JOIN found f USING (table_name, id, second_id)
  WHERE k.source_name = 'servicenow' AND k.kind IS NULL
) s
ON t.source_name = 'servicenow' AND t.table_name = s.table_name AND t.id = s.id AND t.second_id = s.second_id
WHEN MATCHED AND s.mark IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET kind = s.kind, mark = s.mark, next_mark = NULL
