{{- /*
Listing the repositories and finding the links are the costly steps, so each keeps its result in a table.
One extra row there has a digest of all that it was made from, and a run in which that is the same skips the step.
*/ -}}

{{define "digest.repositories" -}}
{{literal .Rules}} || (SELECT coalesce(max(file_digest), '') FROM {{table .Schema "nowlake_repository_list"}})
    {{- if .Repositories}}
    || (SELECT '/' || cast(coalesce(sum(cast(xxhash64(cast(repository_id AS STRING) || '|' || coalesce(full_name, '')) AS DECIMAL(38, 0))), 0) AS STRING)
      FROM ({{template "cmdb/shared_repositories" .}}) shared)
    {{- end}}
    || {{template "cmdb.digest" (.Sections "devops_repositories")}}
{{- end}}

{{define "digest.links" -}}
(SELECT coalesce(max(inputs), '') FROM {{table .Schema "nowlake_repositories"}})
    || {{template "cmdb.digest" (.Sections "applications" "ownership" "relationships" "relationship_types" "services" "components" "sdlc_components" "devops_applications")}}
{{- end}}
