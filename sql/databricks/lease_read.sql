SELECT epoch, coalesce(token, ''), coalesce(holder, ''), unix_millis(expires_at) - unix_millis(current_timestamp)
FROM {{table .Schema .Table}}
