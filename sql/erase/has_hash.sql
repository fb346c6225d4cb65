SELECT count(*) FROM {{table .Bronze .As}} WHERE _seq = {{.Seq}} AND sys_id = {{literal .ID}} AND _row_hash = {{literal .Hash}}
