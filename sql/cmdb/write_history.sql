-- Ends the periods of links that went and begins those of links that came. A change of source does both.
-- A link that now comes from other records of the same source keeps its period.
MERGE INTO {{table .Schema "app_repo_mapping_history"}} t
USING (
  WITH {{template "cmdb/with_changes" .}}
  SELECT c.*, step.action,
    {{- if .First}}
    least(linked_at, cast({{literal .Now}} AS TIMESTAMP)) AS moment
    {{- else}}
    greatest(old_from, cast({{literal .Now}} AS TIMESTAMP)) AS moment
    {{- end}}
  FROM link_changes c
  CROSS JOIN (SELECT 'end' AS action UNION ALL SELECT 'begin' UNION ALL SELECT 'keep') step
  WHERE CASE WHEN c.link_source = c.old_source THEN step.action = 'keep'
    ELSE step.action = 'end' AND c.old_source IS NOT NULL OR step.action = 'begin' AND c.link_source IS NOT NULL END
) s
ON s.action <> 'begin' AND t.application_id = s.application_id AND t.repository_id = s.repository_id AND t.valid_to IS NULL
WHEN MATCHED AND s.action = 'end' THEN UPDATE SET valid_to = s.moment
WHEN MATCHED THEN UPDATE SET source_records = s.source_records
WHEN NOT MATCHED AND s.action = 'begin' THEN INSERT (application_id, repository_id, link_source, linked_at, valid_from, valid_to, source_records)
  VALUES (s.application_id, s.repository_id, s.link_source, s.linked_at, s.moment, NULL, s.source_records)
