-- The rows of any table whose text may hold one of some values.
SELECT coalesce(`name`, '')
FROM `main`.`silver`.`teams`
WHERE regexp_like(concat_ws(' ', `name`), 'ann')
LIMIT 100
