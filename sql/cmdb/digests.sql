{{- /*
The costly steps keep their results in tables. One extra row in each has, in `inputs`, a digest of all that the table
was made from, and a run in which that is the same skips the step.
*/ -}}

{{- /* The digest that a step's table has. It takes the table's quoted name. */ -}}
{{define "digest.stored"}}(SELECT coalesce(max(inputs), '') FROM {{.}}){{end}}

{{- /* A text that changes whenever a mapped value of one of some typed tables does. The hashes are cut to 36 bits, so that their sum fits. */ -}}
{{define "digest.of" -}}
{{range .}}{{if .As}}
    || (SELECT '/' || cast(coalesce(sum(xxhash64(sys_id{{range .Columns}} || '|' || coalesce(cast({{name .}} AS STRING), ''){{end}}) % 68719476736), 0) AS STRING)
      FROM {{table .Schema .As}}){{end}}{{end}}
{{- end}}

{{define "digest.repositories" -}}
{{literal .Rules}} || {{template "digest.stored" (table .Schema "nowlake_repository_list")}}
    {{- if .Repositories}}
    || (SELECT '/' || cast(coalesce(sum(xxhash64(repository_id || '|' || coalesce(full_name, '')) % 68719476736), 0) AS STRING)
      FROM ({{template "cmdb/shared_repositories" .}}) shared)
    {{- end}}
    {{- template "digest.of" (.Sections "devops_repositories")}}
{{- end}}

{{define "digest.components" -}}
{{literal .Rules}}{{template "digest.of" (.Sections "applications" "relationships" "relationship_types" "services" "components" "sdlc_components")}}
{{- end}}

{{define "digest.links" -}}
{{template "digest.stored" (table .Schema "nowlake_repositories")}} || {{template "digest.stored" (table .Schema "nowlake_components")}}
    {{- template "digest.of" (.Sections "applications" "ownership" "devops_applications")}}
{{- end}}

{{define "digest.contacts" -}}
{{literal .Rules}}{{template "digest.of" (.Sections "applications" "ownership" "teams" "users" "choices")}}
{{- end}}
