-- Critical applications in use whose owner is missing, gone or out of reach: those with the most repositories first.
WITH links AS (
  SELECT application_id, count(*) AS repositories FROM `silver_servicenow`.`repository_owners` GROUP BY application_id
)
SELECT a.name AS application_name, a.number, coalesce(a.criticality_label, a.criticality) AS criticality_label,
  a.people_gap, a.owner_name, a.team_name, a.contact_email, coalesce(l.repositories, 0) AS repositories
FROM `silver_servicenow`.`nowlake_applications` a
LEFT JOIN links l ON l.application_id = a.application_id
WHERE a.is_critical AND NOT a.is_retired AND a.people_gap IS NOT NULL
ORDER BY coalesce(l.repositories, 0) DESC, a.name, a.application_id
