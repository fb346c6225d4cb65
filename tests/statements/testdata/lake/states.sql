SELECT name, state FROM `bronze_servicenow`.`nowlake_state`
