#!/usr/bin/env bash
# gpu-tests.sh DIR: build the GPU tests, the command and the benchmark for a Linux machine without Go.
# Copy DIR there and start DIR/run, which passes its arguments on to each test binary.
set -euo pipefail
out=${1:?usage: $0 DIR}
mkdir -p "$out"
out=$(cd "$out" && pwd)
cd "$(dirname "$0")/.."

export CGO_ENABLED=0 GOOS=linux
module=$(go list -m)
packages=()
for path in $(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./gpu/...); do
  package=${path#"$module"/}
  packages+=("$package")
  mkdir -p "$out/$package"
  go test -c -ldflags '-s -w' -o "$out/$package/test" "./$package"
  if [ -d "$package/testdata" ]; then cp -R "$package/testdata" "$out/$package/"; fi
done
go build -ldflags '-s -w' -o "$out/" ./cmd/coppice ./bench

cat >"$out/run" <<SCRIPT
#!/bin/sh
cd "\$(dirname "\$0")" || exit
export COPPICE_REQUIRE_GPU=1
status=0
for package in ${packages[*]}; do
  echo "== \$package"
  (cd "\$package" && ./test "\$@") || status=1
done
exit \$status
SCRIPT
chmod +x "$out/run"
echo "Copy $out to the GPU machine, and start its script named run."
