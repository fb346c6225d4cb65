# The defaults. Your nowlake.yml is laid over them; docs/settings.md explains each key.
source: servicenow
db: nowlake.duckdb
secret_scope: mvp-connectors
cmdb: true

servicenow:
  auth: basic
  max_connections: 4
  timeout: 90s
  retry_wait: 500ms
  timezone: UTC

watch:
  interval: 10s
  sync_every: 1m
  stale_after: 5m

# Nothing is published unless there are brokers.
kafka:
  sasl: none
  timeout: 30s

callback:
  retry_for: 1m

# What every table starts from.
table_defaults:
  mode: sync
  page_size: 1000
  sweep_every: 1d
  compare_every: 7d
  kafka:
    publish: true

# Copied unless cmdb is false.
tables:
  - name: cmdb_ci_business_app
    as: business_applications
  - name: cmdb_rel_ci
    as: app_cis
    optional: true
  - name: cmdb_ci_appl
    optional: true
  - name: sys_user_group
    optional: true
  - name: sys_user
    optional: true
    columns: [user_name, name, first_name, last_name, email, active]

# Copied too unless cmdb is false, with only what the model reads. One that the instance lacks is
# passed over. An entry or a pattern of your own for one of these tables takes its place.
model_tables:
  - name: cmdb_rel_type
    columns: [name]
  - name: cmdb_ci_service
    columns: [name]
  - name: cmdb_ci_sdlc_component
    columns: [name]
  - name: sn_devops_app
    columns: [name, business_app, sdlc_component]
  - name: sn_devops_repository
    columns: [name, repository_url, app]
  - name: sys_choice
    columns: [name, element, value, label, language]
    query: nameINcmdb,cmdb_ci,cmdb_ci_business_app^elementINinstall_status,operational_status,business_criticality^language=en
