# The scheduled job. docs/databricks.md goes from nothing to filled tables.
#
# The bundle declares no catalog, schema or volume: the job creates what is absent.
# So it deploys beside whoever owns them, and destroying it takes no data.
bundle:
  name: nowlake
  databricks_cli_version: ">= 1.13.0"
  engine: direct # the only one that honours a pipeline's cascade_on_destroy

include:
  - resources/*.yml
  # - resources/overrides/job_cluster.yml
  # - resources/overrides/continuous.yml

# Only settings are uploaded: your nowlake.yml and mapping.yml (or .yaml), even if Git ignores them.
sync:
  paths: []
  include: ["*.yml", "*.yaml"]

artifacts:
  nowlake:
    type: whl
    build: go run ./scripts/wheel
    dynamic_version: true

variables:
  warehouse_id:
    description: The SQL warehouse that runs the statements.
  catalog:
    description: The catalog to write to. It must exist.
  service_principal:
    description: The application id of the service principal that a production job runs as.
  alert_email:
    description: Told when a run fails or is slow.
  secret_scope:
    description: The secret scope that holds the ServiceNow credentials.
    default: mvp-connectors
  connection:
    description: The Unity Catalog connection of a Lakeflow target.
    default: servicenow
  schedule:
    description: When the job runs, as a Quartz expression in UTC.
    default: 0 0 * * * ?
  pause_status:
    description: PAUSED deploys the job without starting its schedule.
    default: UNPAUSED

# resources/pipeline.yml adds the pipeline to the targets that end in _lakeflow.
targets:
  dev:
    default: true
    mode: development
    variables: &dev
      catalog: appsec_dev
      service_principal: none
      alert_email: ${workspace.current_user.userName}
  staging: &staging
    mode: production
    workspace:
      root_path: /Workspace/Users/${var.service_principal}/.bundle/${bundle.name}/${bundle.target}
    run_as:
      service_principal_name: ${var.service_principal}
    variables:
      catalog: appsec_staging
  prod: &prod
    <<: *staging
    variables:
      catalog: appsec_prod
  dev_lakeflow:
    mode: development
    variables: *dev
  staging_lakeflow: *staging
  prod_lakeflow: *prod

# `databricks bundle run NAME` runs these on your machine, signed in to the target's workspace.
scripts:
  load_secrets:
    content: scripts/load-secrets.sh
    env: &settings
      NOWLAKE_CATALOG: ${var.catalog}
      NOWLAKE_WAREHOUSE_ID: ${var.warehouse_id}
      NOWLAKE_SECRET_SCOPE: ${var.secret_scope}
      CONNECTION: ${var.connection}
      CGO_ENABLED: "0"
  create_connection:
    content: go run ./cmd/nowlake lakeflow connect --connection "$CONNECTION"
    env: *settings
  row_counts:
    content: go run ./cmd/nowlake count business_applications app_cis app_repo_mapping
    env: *settings
