ALTER TABLE `main`.`silver`.`teams` UNSET TBLPROPERTIES IF EXISTS ('key')
