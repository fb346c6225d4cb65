-- Every application, for suggestions.
SELECT application_id, name, number, team_name, contact_email, is_retired
FROM `silver_servicenow`.`nowlake_applications`
ORDER BY application_id
