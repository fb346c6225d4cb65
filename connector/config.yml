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

# What every table starts from.
table_defaults:
  mode: sync
  page_size: 1000
  sweep_every: 1d
  compare_every: 7d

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
