#!/usr/bin/env bash
# dist.sh OS/ARCH...: build the release archives of the last commit in dist/.
# Each holds the command and, for `coppice lab`, the sources.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(git describe --tags --always)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist
dist=$PWD/dist
git archive --prefix=coppice-src/ HEAD | tar -x -C "$stage"

for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  name=coppice-$version-$os-$arch
  mkdir "$stage/$name"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go -C "$stage/coppice-src" build -trimpath \
    -ldflags "-s -w -X main.release=$version" -o "$stage/$name/" ./cmd/coppice
  cp -R "$stage/coppice-src" "$stage/coppice-src/LICENSE" "$stage/$name/"
  if [ "$os" = windows ]; then
    archive=$dist/$name.zip
    rm -f "$archive"
    (cd "$stage" && python3 -m zipfile -c "$archive" "$name")
  else
    archive=$dist/$name.tar.gz
    tar -C "$stage" -czf "$archive" "$name"
  fi
  echo "$archive"
done
