-- Rewrites the files in which a deletion vector only hides rows.
REORG TABLE {{table .Schema .Table}} APPLY (PURGE)
