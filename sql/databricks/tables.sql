SHOW TABLES IN {{schema .}}
