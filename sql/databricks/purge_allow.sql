ALTER TABLE {{table .Schema .Table}} SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 hours')
