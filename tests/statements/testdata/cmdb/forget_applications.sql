DELETE FROM `silver_servicenow`.`application_owner_history` WHERE lower(application_id) IN ('<hex>')
