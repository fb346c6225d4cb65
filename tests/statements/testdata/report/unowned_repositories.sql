-- The repositories that coverage counts as not owned. Some have an application, with nobody behind it.
SELECT coalesce(c.full_name, c.repository_id) AS repository, c.is_linked, a.name AS application_name
FROM `silver_servicenow`.`nowlake_coverage` c
LEFT JOIN `silver_servicenow`.`nowlake_applications` a ON a.application_id = c.application_id
WHERE NOT c.is_owned
ORDER BY repository, c.repository_id
