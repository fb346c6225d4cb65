{{- /* The links as the history has them, which keeps their times steady and spares working them out again. */ -}}
wanted_app_repo_mapping AS (SELECT * FROM {{table .Schema "app_repo_mapping_history"}} WHERE valid_to IS NULL)
