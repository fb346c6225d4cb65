-- Every repository that the shared table, the user's file or the instance lists.
CREATE OR REPLACE VIEW {{table .Schema "repositories"}} AS
SELECT repository_id, full_name, host, archived, listed_in FROM {{table .Schema "nowlake_repositories"}} WHERE repository_id IS NOT NULL
