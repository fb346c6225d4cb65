# Which ServiceNow table and field feeds each part of the CMDB model. Your own
# mapping.yml is laid over this one; docs/cmdb.md has examples.
#
# A field may be a list, of which the first with a value counts, or "" for none.

applications:
  table: cmdb_ci_business_app
  name: name
  owner: owned_by # a user, or an e-mail address
  team: [support_group, managed_by_group, owned_by] # the first that names a group
  app_code: u_app_id # kept only if it is exactly five digits
  repository: u_repository_id
  criticality: business_criticality
  short_description: short_description
  operational_status: operational_status
  used_by: used_by

# The values of operational_status that mean an application is retired.
retired: [6]

teams:
  table: sys_user_group
  name: name
  description: description
  email: email
  manager: manager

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

# An application (parent) is linked to the repository that a component (child) is named after.
relationships:
  table: cmdb_rel_ci
  parent: parent
  child: child

components:
  table: cmdb_ci_appl
  name: name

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
