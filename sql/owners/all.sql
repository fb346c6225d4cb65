-- Every link, and every live repository that has none.
WITH {{template "owners.links" .}}
SELECT '' AS asked, coalesce(r.full_name, r.repository_id, l.repository_id) AS repository, coalesce(r.repository_id, l.repository_id) AS repository_id,
  0 AS namesakes, false AS is_guess, {{template "owners.columns"}}
FROM {{table .Schema "repositories"}} r FULL JOIN links l ON l.repository_id = r.repository_id
WHERE l.application_id IS NOT NULL OR NOT r.archived
ORDER BY lower(coalesce(r.full_name, r.repository_id, l.repository_id)), repository_id, application_name, application_id
