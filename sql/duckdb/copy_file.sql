CHECKPOINT nowlake;
ATTACH {{literal .}} AS fresh;
COPY FROM DATABASE nowlake TO fresh;
CHECKPOINT fresh
