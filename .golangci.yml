version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling] # Close, Flush, os.Remove, fmt.Fprint
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    # Imports go one way. Each rule lists all that a package may import of ours; tests may import anything.
    depguard:
      rules:
        product:
          files: ["**/cmd/**", "**/connector/**", "**/sql/*.go", "!$test"]
          deny:
            - {pkg: unsafe, desc: the product uses no unsafe}
            - {pkg: nowlake/tests, desc: the product does not depend on its tests}
        engines:
          files: ["**/connector/**", "!$test"]
          deny:
            - {pkg: nowlake/connector/lake/duckdb, desc: only cmd/nowlake picks an engine}
            - {pkg: nowlake/connector/lake/databricks, desc: only cmd/nowlake picks an engine}
            - {pkg: nowlake/cmd, desc: commands call the connector and never the reverse}
        cgo:
          files: ["$all", "!**/connector/lake/duckdb/**", "!$test"]
          deny:
            - {pkg: github.com/duckdb, desc: only lake/duckdb may need cgo}
        commands:
          files: ["**/connector/**", "!**/connector/commands/**", "!$test"]
          deny:
            - {pkg: nowlake/connector/commands, desc: commands use the core and never the reverse}
        leaves:
          files: ["**/connector/record/**", "**/connector/support/**", "**/sql/*.go", "!$test"]
          deny:
            - {pkg: nowlake/, desc: record, support and sql import nothing of ours}
        config:
          files: ["**/connector/config/**", "!$test"]
          list-mode: lax
          allow: [nowlake/connector$, nowlake/connector/support, nowlake/connector/record]
          deny:
            - {pkg: nowlake/, desc: settings depend on nothing that they configure}
        servicenow:
          files: ["**/connector/servicenow/**", "!$test"]
          list-mode: lax
          allow: [nowlake/connector/support, nowlake/connector/record, nowlake/connector/config]
          deny:
            - {pkg: nowlake/, desc: servicenow is the API and nothing else}
        schema:
          files: ["**/connector/schema/**", "!$test"]
          list-mode: lax
          allow: [nowlake/connector/support, nowlake/connector/record, nowlake/connector/config, nowlake/connector/servicenow, nowlake/connector/schema]
          deny:
            - {pkg: nowlake/, desc: schema knows columns and not how rows are read}
        extract:
          files: ["**/connector/extract/**", "!$test"]
          list-mode: lax
          allow: [nowlake/connector/support, nowlake/connector/record, nowlake/connector/config, nowlake/connector/servicenow, nowlake/connector/schema, nowlake/connector/extract]
          deny:
            - {pkg: nowlake/, desc: extract knows no SQL; pipeline joins it to lake}
            - {pkg: database/sql, desc: extract knows no SQL}
        lake:
          files: ["**/connector/lake/**", "!$test"]
          list-mode: lax
          allow: [nowlake/connector/support, nowlake/connector/record, nowlake/connector/config, nowlake/connector/lake$, nowlake/sql]
          deny:
            - {pkg: nowlake/, desc: lake knows no ServiceNow; pipeline joins it to extract}
        consumers:
          files: ["**/connector/cmdb/**", "**/connector/kafka/**", "!$test"]
          list-mode: lax
          allow: [nowlake/connector$, nowlake/connector/support, nowlake/connector/record, nowlake/connector/config, nowlake/connector/schema/policy, nowlake/connector/cmdb/repolist, nowlake/connector/lake$, nowlake/sql]
          deny:
            - {pkg: nowlake/, desc: a consumer is built over lake alone}
        report:
          files: ["**/connector/commands/report/**", "!$test"]
          list-mode: lax
          allow: [nowlake/connector/config, nowlake/connector/lake$]
          deny:
            - {pkg: nowlake/, desc: the report reads the lake alone}
        simulator:
          files: ["**/connector/simulator/**", "!$test"]
          list-mode: lax
          allow: [nowlake/connector/simulator]
          deny:
            - {pkg: nowlake/, desc: code shared with the client would share its mistakes}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
