ALTER TABLE `main`.`silver`.`teams` SET TBLPROPERTIES ('key' = 'value')
