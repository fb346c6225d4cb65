-- The links of some repositories, however their names are spelt. Names has one on each line.
WITH mentions AS (
  SELECT explode(split({{literal .Names}}, {{literal "\n"}})) AS text, cast(NULL AS STRING) AS listed_id, true AS may_be_id
),
{{template "cmdb/with_matches" .}},
{{template "owners.links" .}},
-- The CMDB may name a repository that no list has.
found AS (
  SELECT m.text, m.path, m.namesakes, coalesce(m.exact_id, u.repository_id, m.bare_id) AS repository_id,
    coalesce(m.exact_id, u.repository_id) IS NULL AS is_guess
  FROM matches m
  LEFT JOIN (SELECT DISTINCT repository_id FROM links WHERE full_name IS NULL) u
    ON lower(u.repository_id) = if(m.exact_id IS NULL, if(m.is_elsewhere, m.host || '/', '') || m.sought, NULL)
)
SELECT DISTINCT f.text AS asked, coalesce(r.full_name, f.repository_id, f.path, f.text) AS repository, f.repository_id,
  coalesce(f.namesakes, 0) AS namesakes, f.is_guess, {{template "owners.columns"}}
FROM found f
LEFT JOIN {{table .Schema "repositories"}} r ON r.repository_id = f.repository_id
LEFT JOIN links l ON l.repository_id = f.repository_id
ORDER BY repository, repository_id, application_name, application_id
