SELECT r.full_name AS repository, a.name AS application, t.name AS team, m.link_source
FROM silver.app_repo_mapping AS m
JOIN silver.repositories AS r ON r.repository_id = m.repository_id
JOIN silver.applications AS a ON a.application_id = m.application_id
LEFT JOIN silver.teams AS t ON t.team_id = a.team_id
ORDER BY repository
