-- Whom to write to about a repository. Other writers' links to this source's applications count too.
CREATE OR REPLACE VIEW {{table .Schema "repository_owners"}} AS
WITH {{template "cmdb/with_records" .}},
{{template "cmdb/with_repositories" .}}
SELECT l.repository_id, r.full_name, a.application_id, a.name AS application_name, a.team_id, t.name AS team_name, a.owner_email,
  coalesce(t.email, if(NOT a.owner_active, NULL, a.owner_email), if(NOT m.active, NULL, m.email)) AS contact_email
FROM (SELECT DISTINCT application_id, repository_id FROM {{table "silver" "app_repo_mapping"}}) l
JOIN wanted_applications a ON a.application_id = l.application_id
LEFT JOIN known_repositories r ON r.repository_id = l.repository_id
LEFT JOIN wanted_teams t ON t.team_id = a.team_id
LEFT JOIN people m ON m.user_id = t.manager
