-- Says that this file is a demo's, which the next demo may replace.
CREATE TABLE main.nowlake_demo (note STRING)
