DELETE FROM {{table .Schema "app_repo_mapping_history"}}
WHERE valid_to BETWEEN cast({{literal .From}} AS TIMESTAMP) AND cast({{literal .To}} AS TIMESTAMP)
{{- if .Applications}}
  OR application_id IN ({{literals .Applications}})
{{- end}}
{{- if .Sources}}
  OR valid_to IS NOT NULL AND link_source IN ({{literals .Sources}})
{{- end}}
