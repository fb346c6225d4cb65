name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - uses: databricks/setup-cli@v1.13.0
      # The schema may not be redistributed, so the CLI prints it.
      - run: databricks bundle schema > "$RUNNER_TEMP/bundle.schema.json"
      - run: scripts/test.sh
        env:
          NOWLAKE_BUNDLE_SCHEMA: ${{ runner.temp }}/bundle.schema.json

  validate-without-workspace:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: databricks/setup-cli@v1.13.0
      - name: databricks bundle validate --strict, for every target and override, against a stand-in
        run: go test ./tests/bundle -v -run '^TestTheCLIValidatesEveryTarget$'
        env:
          NOWLAKE_TEST_CLI: databricks

  # Runs once the repository has the variables below. A fork's pull request gets no token.
  validate-with-workspace:
    if: vars.DATABRICKS_HOST != '' && !github.event.pull_request.head.repo.fork
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
    strategy:
      fail-fast: false
      matrix:
        target: [dev, staging, prod, dev_lakeflow, staging_lakeflow, prod_lakeflow]
    env:
      DATABRICKS_AUTH_TYPE: github-oidc
      DATABRICKS_HOST: ${{ vars.DATABRICKS_HOST }}
      DATABRICKS_CLIENT_ID: ${{ vars.DATABRICKS_CLIENT_ID }}
      BUNDLE_VAR_service_principal: ${{ vars.DATABRICKS_CLIENT_ID }}
      BUNDLE_VAR_warehouse_id: ${{ vars.DATABRICKS_WAREHOUSE_ID }}
      BUNDLE_VAR_alert_email: ${{ vars.ALERT_EMAIL }}
    steps:
      - uses: actions/checkout@v5
      - uses: databricks/setup-cli@v1.13.0
      - run: databricks bundle validate --strict --target ${{ matrix.target }}
