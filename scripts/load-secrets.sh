#!/usr/bin/env bash
# Copies the ServiceNow credentials from the environment into a Databricks secret scope,
# which it creates if need be. Run it again to change them.
#
#   SERVICENOW_URL, and one of
#     SERVICENOW_USERNAME and _PASSWORD;  _CLIENT_ID and _CLIENT_SECRET;  _API_KEY
#   Loaded too if set: SERVICENOW_REFRESH_TOKEN, _MASK_KEY
#   NOWLAKE_SECRET_SCOPE  default mvp-connectors
#   NOWLAKE_SOURCE        if nowlake.yml sets another source: itsm reads ITSM_URL and so on
set -euo pipefail
set +x # a trace would print the secrets

fail() {
  echo "load-secrets.sh: $1" >&2
  exit "${2:-2}"
}

scope=${NOWLAKE_SECRET_SCOPE:-mvp-connectors}
source=$(tr '[:upper:]' '[:lower:]' <<<"${NOWLAKE_SOURCE:-servicenow}")
prefix=$(tr '[:lower:]' '[:upper:]' <<<"$source")_

(($# == 0)) || fail "it takes no arguments; see the top of the script for its variables"
[[ $source =~ ^[a-z][a-z0-9_]*$ ]] || fail "NOWLAKE_SOURCE must be letters, digits and _, starting with a letter"
command -v databricks >/dev/null || fail "install the Databricks CLI, version 1.13.0 or later"

# value NAME prints a secret, under any spelling that nowlake takes. printf is built in, so no process sees it.
value() {
  local spellings=$1 spelling variable
  [[ $1 == URL ]] && spellings="URL INSTANCE INSTANCE_URL"
  [[ $1 == USERNAME ]] && spellings="USERNAME USER"
  for spelling in $spellings; do
    variable=$prefix$spelling
    if [[ -n ${!variable:-} ]]; then
      printf %s "${!variable}"
      return
    fi
  done
  return 1
}

has() { value "$1" >/dev/null; }

# Nothing is stored unless all that is needed is there.
needed="URL"
if has CLIENT_ID || has CLIENT_SECRET; then needed+=" CLIENT_ID CLIENT_SECRET"; fi
if has USERNAME || has PASSWORD || ! { has CLIENT_ID || has CLIENT_SECRET || has API_KEY; }; then needed+=" USERNAME PASSWORD"; fi
missing=
for name in $needed; do
  has "$name" || missing+=" $prefix$name"
done
[[ -z $missing ]] || fail "export these first:$missing"

# Asking first, since a user who may write to a scope may not be allowed to create one.
scopes=$(databricks secrets list-scopes --output json)
if [[ ${scopes//[[:space:]]/} != *"\"name\":\"$scope\""* ]]; then
  databricks secrets create-scope "$scope"
fi

for name in URL USERNAME PASSWORD CLIENT_ID CLIENT_SECRET REFRESH_TOKEN API_KEY MASK_KEY; do
  has "$name" || continue
  key=${source}_$(tr '[:upper:]' '[:lower:]' <<<"$name")
  value "$name" | databricks secrets put-secret "$scope" "$key" ||
    fail "could not store $key; that needs WRITE on the scope $scope" 1
done
echo "OK: $source secrets loaded into scope $scope"
