-- Every repository that the shared table, the user's file or the instance lists.
CREATE OR REPLACE VIEW `silver_servicenow`.`repositories` AS
SELECT repository_id, full_name, host, archived, listed_in FROM `silver_servicenow`.`nowlake_repositories` WHERE repository_id IS NOT NULL
