{{/* The writes that step 1 has recorded and step 3 has not settled. */}}
    SELECT table_name, id, second_id, mark,
      CASE
        WHEN mark IS NULL AND next_mark IS NULL THEN 'none'
        WHEN mark IS NULL THEN 'insert'  -- no row is there
        WHEN next_mark IS NULL THEN 'delete'  -- no row is wanted
        ELSE 'update'
      END AS write_action
    FROM {{table "silver" "nowlake_keys"}}
    WHERE source_name = {{literal .Source}} AND kind IS NULL
