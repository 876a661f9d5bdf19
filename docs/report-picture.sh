#!/bin/sh
# Makes docs/report.png, the README's picture of the report, from result files:
#   [VIEW=Math] docs/report-picture.sh FILE...
set -eu
docs=$(dirname "$(realpath "$0")")
report=$(mktemp -d)
trap 'rm -rf "$report"' EXIT

"$docs/../hipsweep" report "$@" --out "$report" >/dev/null
chromium --headless --no-sandbox --hide-scrollbars --window-size=1100,720 \
  --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$report/profile" \
  --screenshot="$docs/report.png" "file://$report/index.html#${VIEW:-Findings}"
