# Runs the job on a one-node cluster in place of serverless. Include it in databricks.yml.
variables:
  node_type:
    description: The cluster's machine, such as m6i.large, Standard_D4ds_v5 or n2-standard-4.

resources:
  jobs:
    servicenow_ingest:
      job_clusters:
        - job_cluster_key: nowlake
          new_cluster:
            spark_version: 17.3.x-scala2.13
            node_type_id: ${var.node_type}
            data_security_mode: SINGLE_USER
            num_workers: 0
            spark_conf:
              spark.databricks.cluster.profile: singleNode
              spark.master: local[*]
            custom_tags:
              ResourceClass: SingleNode
      tasks:
        - &on_cluster
          task_key: sync
          environment_key: "" # the CLI drops an empty value
          job_cluster_key: nowlake
          libraries: [{whl: ../../dist/*.whl}]

targets:
  dev_lakeflow: &lakeflow
    resources:
      jobs:
        servicenow_ingest:
          tasks:
            - <<: *on_cluster
              task_key: validate
  staging_lakeflow: *lakeflow
  prod_lakeflow: *lakeflow
