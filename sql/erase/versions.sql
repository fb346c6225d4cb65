-- Every version of some records, whatever the case of their keys, less the removal that an erasure leaves.
SELECT sys_id, _raw_payload FROM {{table .Bronze .As}} WHERE lower(sys_id) IN ({{literals .IDs}}) AND _reason IS DISTINCT FROM 'erased'
