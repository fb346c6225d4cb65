{{- /* The CMDB's records under the model's names. Every WITH list that reads them starts here. */ -}}
{{with .From.users -}}
people AS (
  SELECT sys_id AS user_id,
    {{template "cmdb.text" .Fields.name}} AS name,
    {{template "cmdb.name" .Fields.email}} AS email,
    {{template "cmdb.active" .Fields.active}} AS active
  FROM {{template "cmdb.from" .}}
),
{{end}}{{with .From.teams -}}
all_teams AS (
  SELECT sys_id AS team_id,
    {{template "cmdb.name" .Fields.name}} AS name,
    {{template "cmdb.text" .Fields.description}} AS description,
    {{template "cmdb.name" .Fields.email}} AS email,
    {{template "cmdb.text" .Fields.manager}} AS manager,
    {{template "cmdb.text" .Fields.parent}} AS parent,
    {{template "cmdb.active" .Fields.active}} AS active,
    {{template "cmdb.updated" .}} AS updated_at
  FROM {{template "cmdb.from" .}}
),
wanted_teams AS (SELECT * FROM all_teams WHERE name IS NOT NULL),
{{end}}{{with .From.ownership -}}
ownership AS (
  SELECT sys_id,
    {{template "cmdb.text" .Fields.application}} AS application_id,
    {{template "cmdb.text" .Fields.team}} AS team_id,
    {{template "cmdb.name" .Fields.owner}} AS owned_by,
    nullif(trim(BOTH {{template "cmdb.blank"}} FROM {{template "cmdb.code" .Fields.repository}}), '') AS repository,
    {{template "cmdb.updated" .}} AS updated_at
  FROM {{template "cmdb.from" .}}
),
{{end}}{{with .From.applications -}}
all_applications AS (
  SELECT sys_id AS application_id,
    {{template "cmdb.name" .Fields.name}} AS name,
    {{template "cmdb.name" .Fields.number}} AS number,
    {{template "cmdb.name" .Fields.owner}} AS owned_by,
    {{template "cmdb.code" .Fields.app_code}} AS code,
    nullif(trim(BOTH {{template "cmdb.blank"}} FROM {{template "cmdb.code" .Fields.repository}}), '') AS repository,
    {{template "cmdb.code" .Fields.criticality}} AS criticality,
    {{template "cmdb.code" .Fields.operational_status}} AS operational_status,
    {{template "cmdb.code" .Fields.install_status}} AS install_status,
    {{template "cmdb.text" .Fields.life_cycle_stage}} AS life_cycle_stage,
    {{template "cmdb.text" .Fields.life_cycle_status}} AS life_cycle_status,
    {{template "cmdb.text" .Fields.short_description}} AS short_description,
    {{template "cmdb.text" .Fields.used_by}} AS used_by,
    {{- range $i, $column := .Fields.team}}
    cast({{name $column}} AS STRING) AS team_{{$i}},
    {{- end}}
    {{- range $i, $column := .Fields.owner}}
    nullif(trim(BOTH {{template "cmdb.blank"}} FROM cast({{name $column}} AS STRING)), '') AS owner_{{$i}},
    {{- end}}
    coalesce({{range .Created}}{{name .}}, {{end}}cast(NULL AS TIMESTAMP)) AS valid_from,
    {{template "cmdb.updated" .}} AS updated_at
  FROM {{template "cmdb.from" .}}
),
named_applications AS (
  SELECT *, if(length(code) = 5 AND regexp_like(code, '[0-9]{5}'), code, NULL) AS app_code
  FROM all_applications WHERE name IS NOT NULL
),
-- The newest row of the ownership table that gives a team, and the newest that gives an owner.
assigned AS (
  SELECT application_id, max(if(team_place = 1, team_id, NULL)) AS team_id, max(if(owner_place = 1, owned_by, NULL)) AS owned_by
  FROM (
    SELECT o.application_id, t.team_id, o.owned_by,
      row_number() OVER (PARTITION BY o.application_id ORDER BY t.team_id IS NULL, o.updated_at DESC, t.team_id) AS team_place,
      row_number() OVER (PARTITION BY o.application_id ORDER BY o.owned_by IS NULL, o.updated_at DESC, o.owned_by) AS owner_place
    FROM ownership o LEFT JOIN wanted_teams t ON t.team_id = o.team_id
  ) ranked
  GROUP BY application_id
),
-- The team is the first that is active, or else the first. The owner is the first that is not a team.
staffed_applications AS (
  SELECT a.*, coalesce(o.owned_by, a.owned_by) AS first_owner, trim(BOTH {{template "cmdb.blank"}} FROM o.owned_by) AS assigned_owner,
    coalesce(o.team_id{{range $i, $_ := .Fields.team}}, t{{$i}}.team_id{{end}}) AS first_team_id,
    coalesce(if(t.active, t.team_id, NULL){{range $i, $_ := .Fields.team}}, if(t{{$i}}.active, t{{$i}}.team_id, NULL){{end}}) AS active_team_id,
    coalesce(trim(BOTH {{template "cmdb.blank"}} FROM o.owned_by){{range $i, $_ := .Fields.owner}}, if(g{{$i}}.team_id IS NULL, a.owner_{{$i}}, NULL){{end}}) AS owner_id
  FROM named_applications a
  LEFT JOIN assigned o ON o.application_id = a.application_id
  LEFT JOIN wanted_teams t ON t.team_id = o.team_id
  {{- range $i, $_ := .Fields.team}}
  LEFT JOIN wanted_teams t{{$i}} ON t{{$i}}.team_id = a.team_{{$i}}
  {{- end}}
  {{- range $i, $_ := .Fields.owner}}
  LEFT JOIN wanted_teams g{{$i}} ON g{{$i}}.team_id = a.owner_{{$i}}
  {{- end}}
),
wanted_applications AS (
  SELECT a.application_id, a.application_id AS natural_key, a.name, a.app_code, a.short_description, a.used_by,
    a.criticality, a.criticality AS business_criticality, a.operational_status, a.valid_from, a.updated_at,
    a.first_owner AS owned_by, a.owner_id, coalesce(p.email, if(a.owner_id LIKE '%_@_%', a.owner_id, NULL)) AS owner_email,
    coalesce(a.active_team_id, a.first_team_id) AS team_id
  FROM staffed_applications a
  LEFT JOIN people p ON p.user_id = a.owner_id
)
{{- end -}}
