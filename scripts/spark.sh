#!/usr/bin/env bash
# Runs Apache Spark with Delta Lake on loopback, for the tests of the Databricks engine.
#
#   eval "$(scripts/spark.sh start)"   installs it if need be, and sets NOWLAKE_TEST_SPARK
#   scripts/spark.sh stop              stops it and removes its tables
#
# A folder after either word keeps that server apart from any other.
set -euo pipefail
# shellcheck source=scripts/tools.sh
source "$(dirname "$0")/tools.sh"

delta_artifact="delta-spark_4.1_2.13"
delta_version=4.4.1
delta=$tools/$delta_artifact-$delta_version
run=${2:-$tools/spark}

install() {
  if ! have_python || ! have_java; then
    echo "Spark needs Python 3.10 or later with venv, and Java 17 or later." >&2
    exit 1
  fi
  install_python_tools
  SPARK_HOME=$(echo "$venv"/lib/python*/site-packages/pyspark)
  export SPARK_HOME
  [[ -d $delta ]] && return
  echo "Installing Delta Lake into $delta" >&2
  java -jar "$SPARK_HOME"/jars/ivy-*.jar -cache "$delta.ivy" -dependency io.delta "$delta_artifact" "$delta_version" \
    -confs default -types jar -retrieve "$delta.ivy/jars/[artifact].[ext]" >"$delta.log" 2>&1 ||
    { tail -n 30 "$delta.log" >&2 && exit 1; }
  mv "$delta.ivy/jars" "$delta"
  rm -rf "$delta.ivy" "$delta.log"
}

start() {
  install
  stop_server "$run"
  mkdir -p "$run"
  cd "$run"
  local port
  port=$(free_port)
  # Binary mode, because in HTTP mode the server listens on every interface.
  SPARK_LOCAL_IP=127.0.0.1 TZ=UTC nohup "$SPARK_HOME/bin/spark-submit" \
    --class org.apache.spark.sql.hive.thriftserver.HiveThriftServer2 \
    --properties-file "$root/scripts/spark.conf" \
    --driver-class-path "$SPARK_HOME/jars/*:$delta/*" \
    --conf "spark.sql.warehouse.dir=$run/tables" --conf "spark.local.dir=$run/scratch" \
    spark-internal \
    --hiveconf hive.server2.transport.mode=binary \
    --hiveconf hive.server2.authentication=NOSASL \
    --hiveconf hive.server2.enable.doAs=false \
    --hiveconf hive.server2.logging.operation.enabled=false \
    --hiveconf hive.server2.thrift.bind.host=127.0.0.1 \
    --hiveconf "hive.server2.thrift.port=$port" \
    --hiveconf "hive.exec.scratchdir=$run/hive" \
    --hiveconf "hive.exec.local.scratchdir=$run" --hiveconf "hive.downloaded.resources.dir=$run/\${hive.session.id}" \
    </dev/null >log 2>&1 &
  echo $! >pid
  await_port Spark $! "$port" "$run/log"
  echo "export NOWLAKE_TEST_SPARK=127.0.0.1:$port"
}

case ${1:-} in
start) start ;;
stop) stop_server "$run" ;;
*) echo "usage: $0 start|stop [FOLDER]" >&2 && exit 2 ;;
esac
