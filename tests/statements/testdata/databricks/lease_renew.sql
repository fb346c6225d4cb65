UPDATE `main`.`bronze_servicenow`.`_nowlake_lease`
SET expires_at = timestampadd(MILLISECOND, 60000, current_timestamp)
WHERE token = 'token'
