# Lakeflow mode: Databricks' own connector fills Bronze, and nowlake builds Silver from it.
# List here the tables of nowlake.yml; `nowlake run --mode lakeflow` checks that the two agree.
targets:
  dev_lakeflow:
    resources: &lakeflow
      pipelines:
        servicenow_pipeline:
          name: servicenow_ingest
          catalog: ${var.catalog}
          schema: bronze_servicenow
          serverless: true
          cascade_on_destroy: false # the tables outlive the bundle
          ingestion_definition:
            connection_name: ${var.connection}
            objects:
              - table:
                  source_schema: default
                  source_table: cmdb_ci_business_app
                  destination_catalog: ${var.catalog}
                  destination_schema: bronze_servicenow
                  destination_table: business_applications
              - table:
                  source_schema: default
                  source_table: cmdb_rel_ci
                  destination_catalog: ${var.catalog}
                  destination_schema: bronze_servicenow
                  destination_table: app_cis
              - table:
                  source_schema: default
                  source_table: cmdb_ci_appl
                  destination_catalog: ${var.catalog}
                  destination_schema: bronze_servicenow
              - table:
                  source_schema: default
                  source_table: sys_user_group
                  destination_catalog: ${var.catalog}
                  destination_schema: bronze_servicenow
              - table:
                  source_schema: default
                  source_table: sys_user
                  destination_catalog: ${var.catalog}
                  destination_schema: bronze_servicenow
                  table_configuration:
                    include_columns: [sys_id, sys_created_on, sys_updated_on, sys_mod_count, user_name, name, first_name, last_name, email, active]
              - table:
                  source_schema: default
                  source_table: cmdb_rel_type
                  destination_catalog: ${var.catalog}
                  destination_schema: bronze_servicenow
                  table_configuration:
                    include_columns: [sys_id, sys_created_on, sys_updated_on, sys_mod_count, name]
              - table:
                  source_schema: default
                  source_table: cmdb_ci_service
                  destination_catalog: ${var.catalog}
                  destination_schema: bronze_servicenow
                  table_configuration:
                    include_columns: [sys_id, sys_created_on, sys_updated_on, sys_mod_count, name]
              - table:
                  source_schema: default
                  source_table: sys_choice
                  destination_catalog: ${var.catalog}
                  destination_schema: bronze_servicenow
                  table_configuration:
                    include_columns: [sys_id, sys_created_on, sys_updated_on, sys_mod_count, name, element, value, label, language]
              # These come with plugins. Take the # away from those that your instance has.
              # - table:
              #     source_schema: default
              #     source_table: cmdb_ci_sdlc_component
              #     destination_catalog: ${var.catalog}
              #     destination_schema: bronze_servicenow
              #     table_configuration:
              #       include_columns: [sys_id, sys_created_on, sys_updated_on, sys_mod_count, name]
              # - table:
              #     source_schema: default
              #     source_table: sn_devops_app
              #     destination_catalog: ${var.catalog}
              #     destination_schema: bronze_servicenow
              #     table_configuration:
              #       include_columns: [sys_id, sys_created_on, sys_updated_on, sys_mod_count, name, business_app, sdlc_component]
              # - table:
              #     source_schema: default
              #     source_table: sn_devops_repository
              #     destination_catalog: ${var.catalog}
              #     destination_schema: bronze_servicenow
              #     table_configuration:
              #       include_columns: [sys_id, sys_created_on, sys_updated_on, sys_mod_count, name, repository_url, app]

      # Laid over job.yml: validate, then ingest (or reload, if hwm_reset is true), then sync.
      jobs:
        servicenow_ingest:
          tasks:
            - task_key: validate
              environment_key: nowlake
              timeout_seconds: 900
              max_retries: 1
              min_retry_interval_millis: 60000
              disable_auto_optimization: true
              python_wheel_task:
                package_name: nowlake
                entry_point: main
                parameters:
                  - job
                  - --lakeflow=validate
                  - --connection=${var.connection}
                  - --folder=${workspace.file_path}
                  - --catalog=${var.catalog}
                  - --warehouse-id=${var.warehouse_id}
                  - --secret-scope=${var.secret_scope}
                  - --command={{job.parameters.command}}
                  - --hwm-reset={{job.parameters.hwm_reset}}
                  - --tables={{job.parameters.tables}}
                  - --verbose={{job.parameters.verbose}}
            # A pipeline task's full_refresh cannot be a job parameter, so a condition picks one of two.
            - task_key: hwm_reset
              depends_on: [{task_key: validate}]
              condition_task: {left: "{{job.parameters.hwm_reset}}", op: EQUAL_TO, right: "true"}
            - task_key: ingest
              depends_on: [{task_key: hwm_reset, outcome: "false"}]
              timeout_seconds: 21600
              max_retries: 2
              min_retry_interval_millis: 60000
              pipeline_task:
                pipeline_id: ${resources.pipelines.servicenow_pipeline.id}
            - task_key: reload
              depends_on: [{task_key: hwm_reset, outcome: "true"}]
              timeout_seconds: 21600
              pipeline_task:
                pipeline_id: ${resources.pipelines.servicenow_pipeline.id}
                full_refresh: true
            - task_key: sync
              depends_on: [{task_key: ingest}, {task_key: reload}]
              run_if: NONE_FAILED
              python_wheel_task:
                parameters: [--lakeflow=silver] # added to those in job.yml
  staging_lakeflow:
    resources: *lakeflow
  prod_lakeflow:
    resources: *lakeflow
