-- Coverage on each day that had a run.
SELECT day, cast(sum(repositories) AS BIGINT) AS repositories, cast(sum(owned) AS BIGINT) AS owned
FROM `silver_servicenow`.`coverage_history`
GROUP BY day
ORDER BY day
