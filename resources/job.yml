resources:
  jobs:
    servicenow_ingest:
      name: servicenow_ingest
      description: >-
        Copies ServiceNow tables and builds the CMDB tables. With "Run now with different
        parameters": command may be run, check, verify or verify --repair; hwm_reset=true reads
        every row again; tables and accept_loss take table names; verbose=true logs each request and statement.
      schedule:
        quartz_cron_expression: ${var.schedule}
        timezone_id: UTC
        pause_status: ${var.pause_status}
      max_concurrent_runs: 1
      queue:
        enabled: true
      parameters:
        - {name: command, default: run}
        - {name: hwm_reset, default: "false"}
        - {name: tables, default: ""}
        - {name: accept_loss, default: ""}
        - {name: verbose, default: "false"}
      health:
        rules:
          - {metric: RUN_DURATION_SECONDS, op: GREATER_THAN, value: 1800}
      email_notifications:
        on_failure: ["${var.alert_email}"]
        on_duration_warning_threshold_exceeded: ["${var.alert_email}"]
      environments:
        - environment_key: nowlake
          spec:
            environment_version: "4"
            dependencies: [../dist/*.whl]
      tasks:
        - task_key: sync
          environment_key: nowlake
          # Each retry has a new token, and goes on from where the last attempt stopped.
          timeout_seconds: 3000
          max_retries: 3
          retry_on_timeout: true
          min_retry_interval_millis: 60000
          disable_auto_optimization: true # or serverless adds retries of its own
          python_wheel_task:
            package_name: nowlake
            entry_point: main
            parameters:
              - job
              - --folder=${workspace.file_path}
              - --catalog=${var.catalog}
              - --warehouse-id=${var.warehouse_id}
              - --secret-scope=${var.secret_scope}
              - --command={{job.parameters.command}}
              - --hwm-reset={{job.parameters.hwm_reset}}
              - --tables={{job.parameters.tables}}
              - --accept-loss={{job.parameters.accept_loss}}
              - --started={{job.start_time.timestamp_ms}}
              - --job-run={{job.run_id}}
              - --verbose={{job.parameters.verbose}}
