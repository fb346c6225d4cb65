SELECT name, owner_email, criticality, app_code FROM silver.applications ORDER BY name
