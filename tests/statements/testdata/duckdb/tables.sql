-- An empty schema gives one NULL, an absent one no row.
SELECT lower(t.table_name)
FROM information_schema.schemata s
LEFT JOIN information_schema.tables t ON t.table_catalog = s.catalog_name AND t.table_schema = s.schema_name
WHERE s.catalog_name = current_database() AND lower(s.schema_name) = 'silver'
