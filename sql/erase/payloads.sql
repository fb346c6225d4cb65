SELECT _seq, sys_id, _raw_payload FROM {{table .Bronze .As}} WHERE _seq BETWEEN {{.First}} AND {{.Last}} AND _raw_payload IS NOT NULL
