SELECT name, email FROM silver.teams ORDER BY name
