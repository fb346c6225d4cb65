CREATE SCHEMA IF NOT EXISTS `silver_servicenow`
