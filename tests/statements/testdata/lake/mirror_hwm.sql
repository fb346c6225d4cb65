MERGE INTO `silver`.`hwm` AS t
USING (
  SELECT * FROM (VALUES
    ('app_cis', '<time>'),
    ('business_applications', '<time>'),
    ('cmdb_ci_appl', '<time>'),
    ('cmdb_ci_sdlc_component', '<time>'),
    ('cmdb_ci_service', '<time>'),
    ('cmdb_rel_type', '<time>'),
    ('sn_devops_app', '<time>'),
    ('sn_devops_repository', '<time>'),
    ('sys_choice', '<time>'),
    ('sys_user', '<time>'),
    ('sys_user_group', '<time>')
  ) AS marks(subkey, mark)
) AS s
ON t.`key` = 'servicenow' AND t.subkey = s.subkey
WHEN MATCHED AND t.`value` <> s.mark THEN UPDATE SET `value` = s.mark, updated_at = TIMESTAMP '<time>'
WHEN NOT MATCHED THEN INSERT (`key`, subkey, `value`, updated_at) VALUES ('servicenow', s.subkey, s.mark, TIMESTAMP '<time>')
