CREATE TABLE IF NOT EXISTS `bronze_servicenow`.`nowlake_state` (name STRING, epoch BIGINT, state STRING)
