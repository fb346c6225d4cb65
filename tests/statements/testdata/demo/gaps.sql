SELECT gap, application_name AS application, full_name AS repository FROM silver_servicenow.ownership_gaps ORDER BY gap, application, repository
