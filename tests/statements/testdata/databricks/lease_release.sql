UPDATE `main`.`bronze_servicenow`.`_nowlake_lease`
SET epoch = epoch + 0, token = NULL, holder = NULL, expires_at = current_timestamp
WHERE token = 'token'
