VACUUM `main`.`silver`.`teams` LITE
