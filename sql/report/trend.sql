-- Coverage on each day that had a run.
SELECT day, cast(sum(repositories) AS BIGINT) AS repositories, cast(sum(owned) AS BIGINT) AS owned
FROM {{table .Silver "coverage_history"}}
GROUP BY day
ORDER BY day
