SELECT epoch, coalesce(token, ''), coalesce(holder, ''), unix_millis(expires_at) - unix_millis(current_timestamp)
FROM `main`.`bronze_servicenow`.`_nowlake_lease`
