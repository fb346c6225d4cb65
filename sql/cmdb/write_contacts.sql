-- Each application with whom to write to, and whether it is critical or retired.
CREATE OR REPLACE TABLE {{table .Schema "nowlake_contacts"}} {{include "engine/record_table_options" "inputs"}} AS
WITH {{template "cmdb/with_records" .}},
{{with .From.choices -}}
-- A class's own list of choices replaces that of its parents.
choices AS (
  SELECT element, value, min(label) AS label
  FROM (
    SELECT *, min(distance) OVER (PARTITION BY element) AS nearest
    FROM (
      SELECT element, value, label, CASE owner WHEN {{literal $.From.applications.Name}} THEN 1 WHEN 'cmdb_ci' THEN 2 WHEN 'cmdb' THEN 3 END AS distance
      FROM (
        SELECT {{template "cmdb.text" .Fields.owner}} AS owner, {{template "cmdb.text" .Fields.field}} AS element, {{template "cmdb.text" .Fields.value}} AS value,
          {{template "cmdb.text" .Fields.label}} AS label, {{template "cmdb.text" .Fields.language}} AS language
        FROM {{template "cmdb.from" .}}
      ) mapped
      WHERE coalesce(language, 'en') = 'en'
    ) inherited
  ) ranked
  WHERE distance = nearest
  GROUP BY element, value
),
{{end -}}
reachable_people AS (SELECT user_id, email FROM people WHERE active),
team_addresses AS (
  SELECT t.team_id, t.parent, if(t.active, t.email, NULL) AS own, if(t.active, m.email, NULL) AS manager
  FROM all_teams t LEFT JOIN reachable_people m ON m.user_id = t.manager
),
{{with .From.applications -}}
described AS (
  SELECT a.application_id, a.number, a.name, a.criticality, coalesce(criticality.label, a.criticality) AS criticality_label,
    coalesce(lower(a.criticality) {{template "cmdb.among" $.Critical}} OR lower(criticality.label) {{template "cmdb.among" $.Critical}}, false) AS is_critical,
    coalesce(lower(a.operational_status) {{template "cmdb.among" $.Retired}}
      OR lower(operational.label) {{template "cmdb.among" $.RetiredLabels}}
      -- With no list of choices, 7 is what every stock class of CI calls Retired.
      OR lower(coalesce(install.label, if(a.install_status = '7', 'retired', a.install_status))) {{template "cmdb.among" $.RetiredLabels}}
      OR lower(a.life_cycle_stage) {{template "cmdb.among" $.RetiredLabels}}
      OR lower(a.life_cycle_status) {{template "cmdb.among" $.RetiredLabels}}, false) AS is_retired,
    team.team_id, team.name AS team_name, a.active_team_id IS NOT NULL AS has_active_team,
    coalesce(a.first_team_id <> coalesce(a.active_team_id, ''), false) AS is_team_inactive,
    a.owner_id, p.name AS owner_name, coalesce(p.email, if(a.owner_id LIKE '%_@_%', a.owner_id, NULL)) AS owner_email,
    p.user_id IS NOT NULL AS is_owner_listed, p.active AS is_owner_active,
    coalesce(t0.own, assigned.email, if(a.assigned_owner LIKE '%_@_%', a.assigned_owner, NULL)
      {{- range $i, $_ := .Fields.owner}}, o{{$i}}.email, if(a.owner_{{$i}} LIKE '%_@_%', a.owner_{{$i}}, NULL){{end}}, t0.manager
      {{- range $.Parents}}, t{{.Depth}}.own, t{{.Depth}}.manager{{end}}) AS contact_email
  FROM staffed_applications a
  LEFT JOIN choices criticality ON criticality.element {{template "cmdb.among" (.First "criticality")}} AND criticality.value = a.criticality
  LEFT JOIN choices operational ON operational.element {{template "cmdb.among" (.First "operational_status")}} AND operational.value = a.operational_status
  LEFT JOIN choices install ON install.element {{template "cmdb.among" (.First "install_status")}} AND install.value = a.install_status
  LEFT JOIN people p ON p.user_id = a.owner_id
  LEFT JOIN reachable_people assigned ON assigned.user_id = a.assigned_owner
  {{- range $i, $_ := .Fields.owner}}
  LEFT JOIN reachable_people o{{$i}} ON o{{$i}}.user_id = a.owner_{{$i}}
  {{- end}}
  LEFT JOIN wanted_teams team ON team.team_id = coalesce(a.active_team_id, a.first_team_id)
  LEFT JOIN team_addresses t0 ON t0.team_id = team.team_id
  {{- range $.Parents}}
  LEFT JOIN team_addresses t{{.Depth}} ON t{{.Depth}}.team_id = t{{.Before}}.parent
  {{- end}}
)
{{- end}}
SELECT application_id, number, name, criticality, criticality_label, is_critical, is_retired, team_id, team_name,
  owner_id, owner_name, owner_email, contact_email, contact_email IS NOT NULL OR has_active_team AS has_owner,
  CASE WHEN owner_id IS NULL THEN 'no_owner'
    WHEN NOT is_owner_active THEN 'inactive_owner'
    {{- if .From.users.As}}
    WHEN NOT is_owner_listed AND owner_email IS NULL THEN 'owner_left_or_hidden'
    WHEN contact_email IS NULL THEN 'no_contact'
    {{- end}}
  END AS people_gap, is_team_inactive, cast(NULL AS STRING) AS inputs
FROM described
UNION ALL
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, {{template "digest.contacts" .}}
