SHOW TABLES IN `main`.`silver`
