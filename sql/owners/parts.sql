{{- /* A link with all that `nowlake owners` prints. */ -}}
{{define "owners.links" -}}
links AS (
  SELECT o.*, a.has_owner
  FROM {{table .Schema "repository_owners"}} o JOIN {{table .Schema "nowlake_applications"}} a ON a.application_id = o.application_id
)
{{- end}}

{{define "owners.columns" -}}
l.application_id, l.application_name, l.team_name, l.contact_email, l.criticality, l.link_source, l.confidence, l.evidence,
  coalesce(l.has_owner, false) AS has_owner
{{- end}}
