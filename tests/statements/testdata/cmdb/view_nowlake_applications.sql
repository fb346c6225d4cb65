-- See write_contacts.sql.
CREATE OR REPLACE VIEW `silver_servicenow`.`nowlake_applications` AS
SELECT application_id, number, name, criticality, criticality_label, is_critical, is_retired, team_id, team_name,
  owner_id, owner_name, owner_email, contact_email, has_owner, people_gap, is_team_inactive
FROM `silver_servicenow`.`nowlake_contacts` WHERE application_id IS NOT NULL
