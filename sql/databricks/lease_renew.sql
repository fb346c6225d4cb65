UPDATE {{table .Schema .Table}}
SET expires_at = timestampadd(MILLISECOND, {{.Term.Milliseconds}}, current_timestamp)
WHERE token = {{literal .Token}}
