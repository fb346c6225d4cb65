-- The applications that are in use.
SELECT application_id, name, number, team_name, contact_email
FROM {{table .Silver "nowlake_applications"}}
WHERE NOT is_retired
ORDER BY application_id
