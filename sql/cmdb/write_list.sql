-- The user's file of repositories, as it was last read.
CREATE OR REPLACE TABLE {{table .Schema "nowlake_repository_list"}} {{include "engine/record_table_options" "inputs"}} AS
SELECT nullif(id, '') AS repository_id, nullif(name, '') AS name, nullif(url, '') AS url, archived, nullif(application, '') AS application,
  {{literal .Digest}} AS inputs
FROM {{with .Staged}}{{.}}{{else}}(SELECT '' AS id, '' AS name, '' AS url, false AS archived, '' AS application WHERE false) no_file{{end}}
