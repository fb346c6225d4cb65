ALTER TABLE {{table .Schema .Table}} UNSET TBLPROPERTIES IF EXISTS ('delta.deletedFileRetentionDuration')
