-- A token that is still there belongs to a run that never released the lease.
UPDATE {{table .Schema .Table}}
SET epoch = epoch + if(token IS NULL, 0, 1),
  token = {{literal .Token}},
  holder = {{literal .Holder}},
  expires_at = timestampadd(MILLISECOND, {{.Term.Milliseconds}}, current_timestamp)
WHERE token IS NULL OR expires_at <= current_timestamp
