{{/* The newest version of each row that has changed since the batch .Since. Sorting would move every payload; a join moves none. */}}
SELECT e.sys_id, e._raw_payload, e._change
FROM {{table .Bronze .Envelope}} AS e
SEMI JOIN (
  SELECT sys_id, max(_seq) AS _seq FROM {{table .Bronze .Envelope}} WHERE _seq > {{.Since}} GROUP BY sys_id
) AS newest ON newest.sys_id = e.sys_id AND newest._seq = e._seq
WHERE e._seq > {{.Since}}
