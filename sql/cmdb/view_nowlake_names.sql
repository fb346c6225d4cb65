-- The present name of each user and team, for the ids in the histories.
CREATE OR REPLACE VIEW {{table .Schema "nowlake_names"}} AS
WITH {{template "cmdb/with_records" .}}
SELECT id, min(name) AS name
FROM (SELECT user_id AS id, coalesce(name, email) AS name FROM people UNION ALL SELECT team_id, name FROM all_teams) named
GROUP BY id
