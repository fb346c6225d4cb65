-- Ends the period of each application whose team or owner has changed, and begins its next.
MERGE INTO {{table .Schema "application_owner_history"}} t
USING (
  WITH {{template "cmdb/with_changes" .}}
  SELECT c.*, step.ending, greatest(old_from, cast({{literal .Now}} AS TIMESTAMP)) AS moment
  FROM owner_changes c
  CROSS JOIN (SELECT true AS ending UNION ALL SELECT false) step
  WHERE if(step.ending, c.old_from IS NOT NULL, c.is_present)
) s
ON s.ending AND t.application_id = s.application_id AND t.valid_to IS NULL
WHEN MATCHED THEN UPDATE SET valid_to = s.moment
WHEN NOT MATCHED AND NOT s.ending THEN INSERT (application_id, team_id, owner_id, valid_from, valid_to)
  VALUES (s.application_id, s.team_id, s.owner_id, s.moment, NULL)
