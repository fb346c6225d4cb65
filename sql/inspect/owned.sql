-- The platform's repositories, and those of them that an application gives a team or an owner.
SELECT count(*) AS repositories, count(o.repository_id) AS owned
FROM (SELECT DISTINCT cast(repository_id AS STRING) AS repository_id FROM {{table "silver" "repositories"}} WHERE repository_id IS NOT NULL) r
LEFT JOIN (
  SELECT DISTINCT repository_id FROM {{table .Silver "repository_owners"}} WHERE team_id IS NOT NULL OR owner_email IS NOT NULL
) o ON o.repository_id = r.repository_id
