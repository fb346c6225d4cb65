SELECT count(*) AS repositories, count(CASE WHEN is_owned THEN 1 END) AS owned FROM `silver_servicenow`.`nowlake_coverage`
