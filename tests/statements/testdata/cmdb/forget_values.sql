-- Blanks the values of a history that no stored version of their source has any more.
MERGE INTO `main`.`silver_servicenow`.`application_owner_history` t
USING (
  SELECT DISTINCT `owner_id` AS value FROM `main`.`silver_servicenow`.`application_owner_history` WHERE `owner_id` LIKE '%@%'
  EXCEPT SELECT trim(BOTH ' 	
 ​﻿' FROM cast(`owned_by` AS STRING)) FROM `main`.`silver_servicenow`.`business_applications_history`
) s
ON t.`owner_id` = s.value
WHEN MATCHED THEN UPDATE SET `owner_id` = NULL
