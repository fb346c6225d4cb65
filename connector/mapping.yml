# Which ServiceNow table and field feeds each part of the CMDB model. Your own
# mapping.yml is laid over this one; docs/cmdb.md has examples.
#
# A field may be a list, of which the first with a value counts, or "" for none.

applications:
  table: cmdb_ci_business_app
  name: name
  number: number
  owner: [owned_by, it_application_owner] # a user, or an e-mail address
  team: [support_group, managed_by_group, owned_by] # the first that names an active group
  criticality: business_criticality
  short_description: short_description
  operational_status: operational_status
  install_status: install_status
  life_cycle_stage: life_cycle_stage
  life_cycle_status: life_cycle_stage_status
  # A stock CMDB has none of these three.
  app_code: u_app_id # kept only if it is exactly five digits
  repository: u_repository_id
  used_by: used_by

# An application is retired if its operational_status has one of these raw values,
retired: [6]
# or if one of its two statuses or its two life-cycle fields has one of these labels.
retired_labels: [Retired, End of Life, Decommissioned]

# The raw values or labels of criticality that the report calls critical.
critical: [critical, high, very high, mission critical, 1, 1 - critical, 1 - most critical, 1 - high, 2 - high]

teams:
  table: sys_user_group
  name: name
  description: description
  email: email
  manager: manager
  parent: parent
  active: active

users:
  table: sys_user
  name: name
  email: email
  active: active

# Read only if the settings copy this table.
members:
  table: sys_user_grmember
  team: group
  user: user

# An application is linked to the repositories that its components are named after.
relationships:
  table: cmdb_rel_ci
  parent: parent
  child: child
  type: type

relationship_types:
  table: cmdb_rel_type
  name: name

services:
  table: cmdb_ci_service
  name: name

components:
  table: cmdb_ci_appl
  name: name
  # These three tell discovered software, which is not linked by its bare name.
  class: sys_class_name
  discovery_source: discovery_source
  discovered_at: last_discovered

sdlc_components:
  table: cmdb_ci_sdlc_component
  name: name

devops_repositories:
  table: sn_devops_repository
  name: name
  url: repository_url
  application: app # a record of devops_applications

devops_applications:
  table: sn_devops_app
  name: name
  application: business_app
  sdlc_component: sdlc_component

# The labels of raw values.
choices:
  table: sys_choice
  owner: name # the table that a list belongs to
  field: element
  value: value
  label: label
  language: language

# A table of your own that says who owns an application, or which repositories it has.
ownership:
  table: ""
  application: ""
  team: ""
  owner: ""
  repository: ""

# Link a repository whose name holds an application's app_code.
name_match: true

# Completes a component's bare name that matches no one repository.
default_organization: ""
