SELECT full_name AS repository, application_name AS application, team_name AS team, contact_email AS contact, link_source, confidence
FROM silver_servicenow.repository_owners
ORDER BY repository
