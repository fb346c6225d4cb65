UPDATE {{table .Schema .Table}}
SET epoch = epoch + {{if .Unsure}}1{{else}}0{{end}}, token = NULL, holder = NULL, expires_at = current_timestamp
WHERE token = {{literal .Token}}
