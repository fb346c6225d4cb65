{{- /* Where the two histories differ from the present. */ -}}
link_changes AS (
  SELECT application_id, repository_id, l.link_source, l.source_records, h.link_source AS old_source, h.valid_from AS old_from,
    coalesce(h.linked_at, l.linked_at, cast({{literal .Now}} AS TIMESTAMP)) AS linked_at
  FROM (SELECT * FROM {{table .Schema "nowlake_links"}} WHERE kind = 'link') l
  FULL JOIN (SELECT * FROM {{table .Schema "app_repo_mapping_history"}} WHERE valid_to IS NULL) h USING (application_id, repository_id)
  WHERE l.link_source IS DISTINCT FROM h.link_source OR l.source_records IS DISTINCT FROM h.source_records
),
owner_changes AS (
  SELECT application_id, a.team_id, a.owner_id, a.name IS NOT NULL AS is_present, h.valid_from AS old_from
  FROM (SELECT * FROM {{table .Schema "nowlake_contacts"}} WHERE application_id IS NOT NULL) a
  FULL JOIN (SELECT * FROM {{table .Schema "application_owner_history"}} WHERE valid_to IS NULL) h USING (application_id)
  WHERE a.name IS NULL OR h.valid_from IS NULL OR a.team_id IS DISTINCT FROM h.team_id OR a.owner_id IS DISTINCT FROM h.owner_id
)
