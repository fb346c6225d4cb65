SELECT name, state FROM {{table .Bronze "nowlake_state"}}
