#!/usr/bin/env bash
# Builds a release archive for this machine's system into FOLDER (default dist/release), and prints its path.
# DuckDB needs cgo, so each system builds its own.
# Usage: scripts/release.sh VERSION [FOLDER]
set -euo pipefail

if [[ ! ${1:-} =~ ^[0-9A-Za-z][0-9A-Za-z.+-]*$ ]]; then
  echo "usage: $0 VERSION [FOLDER], as in: $0 1.0.0" >&2
  exit 2
fi
root=$(cd "$(dirname "$0")/.." && pwd)
folder=${2:-$root/dist/release}
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)
name=nowlake-$1-$(go env GOOS)-$(go env GOARCH)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/$name"
cd "$root"
CGO_ENABLED=1 go build -ldflags "-s -w -X main.release=$1" -o "$scratch/$name/" ./cmd/nowlake
cp -R README.md CHANGELOG.md docs "$scratch/$name/"
tar -C "$scratch" -czf "$folder/$name.tar.gz" "$name"
echo "$folder/$name.tar.gz"
