# Adds a job that never stops polling, and pauses the hourly one. Include it in databricks.yml.
# It keeps the SQL warehouse running all day: see "Continuous" in docs/databricks.md for the cost.
variables:
  interval:
    description: How often each table is polled.
    default: 30s

resources:
  jobs:
    servicenow_ingest:
      schedule:
        pause_status: PAUSED
    servicenow_watch:
      name: servicenow_watch
      continuous:
        pause_status: ${var.pause_status}
      max_concurrent_runs: 1
      email_notifications:
        on_failure: ["${var.alert_email}"]
      environments:
        - environment_key: nowlake
          spec:
            environment_version: "4"
            dependencies: [../../dist/*.whl]
      tasks:
        - task_key: watch
          environment_key: nowlake
          # A task keeps the token that it starts with, so it starts afresh every day.
          timeout_seconds: 86400
          python_wheel_task:
            package_name: nowlake
            entry_point: main
            parameters:
              - job
              - --watch=${var.interval}
              - --folder=${workspace.file_path}
              - --catalog=${var.catalog}
              - --warehouse-id=${var.warehouse_id}
              - --secret-scope=${var.secret_scope}
