{{- /*
Finds the listed repositories that some texts name. Follows a CTE `mentions` with the columns:

  text       one name or URL, or several
  listed_id  a repository's id if the source gives one, else NULL
  may_be_id  whether the text itself may be an id

`matches` has its columns, and a row for each name and repository:

  host, path     the name as it was read
  is_alone       whether it was the text's only name
  is_placeholder whether it is N/A or the like
  exact_id       the repository that has this id, full name or URL
  bare_id        else the only one that ends in this name; `namesakes` counts them
  is_elsewhere   whether the path is listed, but on another host
*/ -}}
known AS (SELECT repository_id, host, lower(path) AS path, url_path FROM {{table .Schema "nowlake_repositories"}} WHERE repository_id IS NOT NULL),
last_parts AS (
  SELECT split_part(path, '/', -1) AS last_part, count(*) AS namesakes,
    if(count(*) = 1, min(repository_id),
      min(if(path = lower({{literal .Organization}}) || '/' || split_part(path, '/', -1), repository_id, NULL))) AS repository_id
  FROM known
  GROUP BY split_part(path, '/', -1)
),
{{/* A password and a remark in brackets go first, since either may hold a comma. */ -}}
{{$text := rewrite "text" `(://)[^/ ]*@` "$1" -}}
{{$text = rewrite $text `(/[^ ,;]+) +[(][^()]*[)]([^/]|$)` "$1$2" -}}
{{/* So does a name that a remark sets apart from the application's own, as in "forked from". */ -}}
{{$text = rewrite $text `(?i) +(?:(?:fork|forked|mirror|mirrored|copy|copied|moved|migrated) +(?:from|of)|was|formerly|previously|replaces|not) +[^ ,;]*/[^ ,;]+` "" -}}
pieces AS (
  SELECT *, {{template "name.trim" "untrimmed"}} AS piece
  FROM (
    SELECT *, explode(split(if(regexp_like(text, '[^A-Za-z0-9_./:@-]'),
      {{rewrite $text `(?i)[;|\r\n\t]|[ \x{a0}]+(?:and +|& +)?(https?://|ssh://|git@)` ",$1"}}, text), ',')) AS untrimmed
    FROM mentions
  ) parted
),
-- Spaces part the words of a piece that starts with a URL, or whose words all look like names. But an Azure DevOps
-- project may have spaces in its name. After a URL, all from the first plain word on is a remark.
{{$name := `(?:[^ ][^ /_-]*[/_-][^ ]+|[0-9]+)` -}}
words AS (
  SELECT * FROM (
    SELECT p.*, explode(split(if(piece LIKE '% %' AND s.path IS NULL AND piece NOT LIKE '% %/_git/%'
      AND regexp_like(piece, {{literal (printf `^[^ ]+(://|@[^ ]+:)|^%s( +(and +|& +)?%[1]s)+$` $name)}}),
      replace(regexp_extract(piece, {{literal (printf `^(%s(?: +(?:and +|& +)?%[1]s)*)(?: |$)` $name)}}, 1), ' ', ','), piece), ',')) AS word
    FROM pieces p
    LEFT JOIN (SELECT DISTINCT path FROM known WHERE path LIKE '% %') s ON s.path = lower(p.piece)
    WHERE piece <> ''
  ) parted
  WHERE word = piece OR regexp_like(word, {{literal (printf "^%s$" $name)}})
    AND NOT (piece LIKE '%/%' AND regexp_like(word, '^[0-9]+$')) -- after a name, a number is a year or a version
),
names AS (
  SELECT *, {{template "name.host" "address"}} AS host, {{template "name.path" "address"}} AS path,
    word = {{template "name.trim" "text"}} AS is_alone, {{template "name.is_placeholder" "word"}} AS is_placeholder
  FROM (SELECT *, {{template "name.address" "word"}} AS address FROM words) addressed
),
-- A host that nothing is listed on may be another name for one that is, so it tells nothing.
hosted AS (
  SELECT n.*, i.repository_id AS same_id, if(n.host IN ({{template "name.public_hosts"}}), n.host, h.host) AS known_host,
    if(i.repository_id IS NULL AND NOT n.is_placeholder, lower(n.path), NULL) AS sought
  FROM names n
  LEFT JOIN known i ON i.repository_id = coalesce(n.listed_id, if(n.may_be_id AND NOT n.is_placeholder, n.word, NULL))
  LEFT JOIN (SELECT DISTINCT host FROM known) h ON h.host = n.host
),
matches AS (
  SELECT n.*, coalesce(n.same_id, p.repository_id, u.repository_id) AS exact_id, l.repository_id AS bare_id, l.namesakes,
    p.repository_id IS NULL AND o.path IS NOT NULL AS is_elsewhere
  FROM hosted n
  LEFT JOIN known p ON p.path = n.sought AND coalesce(p.host = n.known_host, true)
  LEFT JOIN (SELECT * FROM known WHERE url_path IS NOT NULL) u
    ON u.url_path = if(p.repository_id IS NULL, n.sought, NULL) AND coalesce(u.host = n.known_host, true)
  LEFT JOIN (SELECT DISTINCT path FROM known) o ON o.path = n.sought
  LEFT JOIN last_parts l ON l.last_part = if(n.host IS NULL, n.sought, NULL)
)
