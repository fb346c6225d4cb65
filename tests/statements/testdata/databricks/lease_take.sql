-- A token that is still there belongs to a run that never released the lease.
UPDATE `main`.`bronze_servicenow`.`_nowlake_lease`
SET epoch = epoch + if(token IS NULL, 0, 1),
  token = 'token',
  holder = 'process 1 on host',
  expires_at = timestampadd(MILLISECOND, 60000, current_timestamp)
WHERE token IS NULL OR expires_at <= current_timestamp
