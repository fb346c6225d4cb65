MERGE INTO `bronze_servicenow`.`nowlake_state` AS t
USING (
  SELECT * FROM (VALUES
    ('u_item', '<json>')
  ) AS saved(name, state)
) AS s
ON t.name = s.name
-- A killed run's statement may arrive late, and must not undo its successor's.
WHEN MATCHED AND t.epoch <= 0 THEN UPDATE SET epoch = 0, state = s.state
WHEN NOT MATCHED THEN INSERT (name, epoch, state) VALUES (s.name, 0, s.state)
