SELECT count(*) AS repositories, count(CASE WHEN is_owned THEN 1 END) AS owned FROM {{table .Silver "nowlake_coverage"}}
