{{/* As table_options, for a table of records. Delta's log keeps each file's least and greatest values, and no
statement takes them out again, so it gets those of the given columns alone. */}}
USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.autoOptimize.autoCompact' = 'true',
  'delta.dataSkippingStatsColumns' = {{literal .}})
