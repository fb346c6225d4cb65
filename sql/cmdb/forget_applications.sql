DELETE FROM {{table .Schema "application_owner_history"}} WHERE lower(application_id) IN ({{literals .Applications}})
