-- Ends the periods of links that went and begins those of links that came. A change of source does both.
MERGE INTO {{table .Schema "app_repo_mapping_history"}} t
USING (
  WITH {{template "cmdb/with_records" .}},
  {{template "cmdb/with_links" .}}
  SELECT c.*, step.ending,
    {{- if .First}}
    least(linked_at, cast({{literal .Now}} AS TIMESTAMP)) AS moment
    {{- else}}
    greatest(old_from, cast({{literal .Now}} AS TIMESTAMP)) AS moment
    {{- end}}
  FROM link_changes c
  CROSS JOIN (SELECT true AS ending UNION ALL SELECT false) step
  WHERE if(step.ending, c.old_source, c.link_source) IS NOT NULL
) s
ON s.ending AND t.application_id = s.application_id AND t.repository_id = s.repository_id AND t.valid_to IS NULL
WHEN MATCHED THEN UPDATE SET valid_to = s.moment
WHEN NOT MATCHED AND NOT s.ending THEN INSERT (application_id, repository_id, link_source, linked_at, valid_from, valid_to)
  VALUES (s.application_id, s.repository_id, s.link_source, s.linked_at, s.moment, NULL)
