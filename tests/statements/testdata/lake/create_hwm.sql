CREATE TABLE IF NOT EXISTS `silver`.`hwm` (
  `key` STRING NOT NULL,
  subkey STRING NOT NULL,
  `value` STRING NOT NULL,
  updated_at TIMESTAMP NOT NULL
)
