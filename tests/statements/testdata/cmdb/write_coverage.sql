-- Replaces the day's counts.
MERGE INTO `silver_servicenow`.`coverage_history` t
USING (
  SELECT cast('<time>' AS DATE) AS day, team_id, criticality, count(*) AS repositories, count(CASE WHEN is_owned THEN 1 END) AS owned
  FROM `silver_servicenow`.`nowlake_coverage`
  GROUP BY team_id, criticality
) s
ON t.day = s.day AND t.team_id IS NOT DISTINCT FROM s.team_id AND t.criticality IS NOT DISTINCT FROM s.criticality
WHEN MATCHED THEN UPDATE SET repositories = s.repositories, owned = s.owned
WHEN NOT MATCHED THEN INSERT (day, team_id, criticality, repositories, owned) VALUES (s.day, s.team_id, s.criticality, s.repositories, s.owned)
WHEN NOT MATCHED BY SOURCE AND t.day = cast('<time>' AS DATE) THEN DELETE
