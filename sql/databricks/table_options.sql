{{/* For a table that changes in small batches: a changed row rewrites no file, and small files are merged as they gather. */}}
USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.autoOptimize.autoCompact' = 'true')
