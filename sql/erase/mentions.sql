SELECT count(*) FROM {{table .Bronze .As}} WHERE contains(_raw_payload, {{literal .Key}})
