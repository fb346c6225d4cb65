-- Databricks functions that the shared statements use. They are stored in the
-- database file, so that its views also work in any other DuckDB client.
CREATE MACRO IF NOT EXISTS get_json_object(document, path) AS json_extract_string(document, path);
-- For STRING fields only, each name in backticks.
CREATE MACRO IF NOT EXISTS from_json(document, fields) AS
  json_transform(document, '{' || regexp_replace(fields, '`([^`]+)` STRING', '"\1":"VARCHAR"', 'g') || '}');
CREATE MACRO IF NOT EXISTS explode(items) AS unnest(items);
CREATE MACRO IF NOT EXISTS regexp_like(text, pattern) AS regexp_matches(text, pattern);
CREATE MACRO IF NOT EXISTS unix_timestamp(moment) AS cast(floor(epoch(moment)) AS BIGINT);
-- Spark takes the earlier of the two moments that a repeated hour can mean.
CREATE MACRO IF NOT EXISTS to_utc_timestamp(moment, zone_name) AS least(
  timezone('UTC', timezone(zone_name, moment)),
  CASE WHEN timezone(zone_name, timezone(zone_name, moment) - INTERVAL 1 HOUR) = moment
    THEN timezone('UTC', timezone(zone_name, moment) - INTERVAL 1 HOUR) END);
-- Another function than Spark's, but a digest is only ever compared within one engine.
CREATE MACRO IF NOT EXISTS xxhash64(text) AS hash(text);
