#!/usr/bin/env bash
# Runs one Apache Kafka node on loopback, for the tests of watch, the Kafka source and push.
#
#   eval "$(scripts/kafka.sh start)"   installs it if need be, and sets NOWLAKE_TEST_KAFKA to its folder
#   scripts/kafka.sh kill              kills it and keeps its data
#   scripts/kafka.sh resume            starts it again on the same ports
#   scripts/kafka.sh stop              stops it and removes its data
#
# A folder after any of these keeps that broker apart from any other. In the folder, the files plain,
# tls and sasl hold the addresses of three listeners, and cert.pem is the certificate to trust.
set -euo pipefail
# shellcheck source=scripts/tools.sh
source "$(dirname "$0")/tools.sh"

kafka_version=4.4.0
kafka=$tools/kafka-$kafka_version
run=${2:-$tools/kafka}
# A short-lived broker starts sooner, and is no slower, without the optimising compiler.
java=(java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "$kafka/*")

install() {
  [[ -d $kafka ]] && return
  if ! have_python || ! have_java; then
    echo "Kafka needs Java 17 or later, and Python 3.10 or later with venv for the Ivy that comes with Spark." >&2
    exit 1
  fi
  install_python_tools
  echo "Installing Apache Kafka into $kafka" >&2
  local artifact
  # Without the second, the broker logs nothing.
  for artifact in "org.apache.kafka kafka_2.13 $kafka_version" "org.slf4j slf4j-simple 1.7.36"; do
    # shellcheck disable=SC2086 # an artifact is three arguments
    java -jar "$venv"/lib/python*/site-packages/pyspark/jars/ivy-*.jar -cache "$kafka.ivy" -dependency $artifact \
      -confs default -types jar bundle -retrieve "$kafka.ivy/jars/[artifact].[ext]" >"$kafka.log" 2>&1 ||
      { tail -n 30 "$kafka.log" >&2 && exit 1; }
  done
  mv "$kafka.ivy/jars" "$kafka"
  rm -rf "$kafka.ivy" "$kafka.log"
}

configure() {
  local listener controller
  for listener in plain tls sasl; do
    echo "127.0.0.1:$(free_port)" >$listener
  done
  controller=127.0.0.1:$(free_port)
  keytool -genkeypair -keyalg EC -alias broker -dname CN=nowlake-test -ext san=ip:127.0.0.1 -keystore keys.p12 -storepass test-only 2>log
  keytool -exportcert -rfc -alias broker -keystore keys.p12 -storepass test-only >cert.pem
  cat >server.properties <<PROPERTIES
process.roles=broker,controller
node.id=1
log.dirs=$run/data
controller.quorum.voters=1@$controller
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://$(<plain),SSL://$(<tls),SASL_SSL://$(<sasl),CONTROLLER://$controller
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
ssl.keystore.type=PKCS12
ssl.keystore.location=$run/keys.p12
ssl.keystore.password=test-only
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_nowlake="test-only";
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
# A killed node may register again only when its old session has ended.
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
PROPERTIES
  "${java[@]}" kafka.tools.StorageTool format --config server.properties --cluster-id nowlake-test-cluster-0 \
    --add-scram 'SCRAM-SHA-256=[name=nowlake,password=test-only]' \
    --add-scram 'SCRAM-SHA-512=[name=nowlake,password=test-only]' >log 2>&1 || { cat log >&2 && exit 1; }
}

resume() {
  cd "$run"
  nohup "${java[@]}" kafka.Kafka "$run/server.properties" </dev/null >log 2>&1 &
  echo $! >pid
  await_port Kafka $! "$(cut -d: -f2 plain)" "$run/log"
}

start() {
  install
  stop_server "$run"
  mkdir -p "$run"
  cd "$run"
  run=$PWD
  configure
  resume
  printf 'export NOWLAKE_TEST_KAFKA=%q\n' "$run"
}

case ${1:-} in
start) start ;;
kill) kill -KILL "$(<"$run/pid")" ;;
resume) resume ;;
stop) stop_server "$run" ;;
*) echo "usage: $0 start|kill|resume|stop [FOLDER]" >&2 && exit 2 ;;
esac
