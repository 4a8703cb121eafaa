#!/usr/bin/env bash
# dist.sh OS/ARCH...: build the release archives of the last commit in dist/.
# Each holds the command, the manual, the tutorials, the licences and, for `coppice lab`, the sources.
# dist/SHA256SUMS lists them.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(git describe --tags --always)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist
dist=$PWD/dist
git archive --prefix=coppice-src/ HEAD | tar -x -C "$stage"
source=$stage/coppice-src
module=$(go list -m)

licences() {
  find "$1" -maxdepth 1 -type f ! -name '*.go' \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) | sort
  # FreeType offers a choice of two licences, and we take this one.
  [ ! -f "$1/licenses/ftl.txt" ] || echo "$1/licenses/ftl.txt"
}

# Prints the licences of Go and of every module in the command, with those in the folders of its packages.
notices() {
  echo "The coppice command contains the following software, under these licences."
  echo "It is based in part on the work of the FreeType Team."
  printf '\n======== Go, %s\n\n' "$(go env GOVERSION)"
  cat "$source/wasm/assets/GO_LICENSE"
  go -C "$source" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' ./cmd/coppice |
    while IFS='|' read -r name root dir; do
      [ -n "$(licences "$root")" ] || { echo "Found no licence for $name." >&2; exit 1; }
      while [[ $dir == "$root"* ]]; do
        licences "$dir" | while read -r file; do echo "$name${file#"$root"}|$file"; done
        dir=${dir%/*}
      done
    done | sort -u | while IFS='|' read -r title file; do
    printf '\n======== %s\n\n' "$title"
    cat "$file"
  done
}

archives=()
for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  name=coppice-$version-$os-$arch
  mkdir "$stage/$name"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go -C "$source" build -trimpath \
    -ldflags "-s -w -X $module/internal/lab.Release=$version" -o "$stage/$name/" ./cmd/coppice
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch notices >"$stage/$name/THIRD_PARTY_NOTICES.txt"
  cp -R "$source" "$source"/{LICENSE,README.md,CONTRIBUTING.md,docs,tutorials} "$stage/$name/"
  if [ "$os" = windows ]; then
    archive=$dist/$name.zip
    rm -f "$archive"
    (cd "$stage" && python3 -m zipfile -c "$archive" "$name")
  else
    archive=$dist/$name.tar.gz
    tar -C "$stage" -czf "$archive" "$name"
  fi
  archives+=("${archive##*/}")
  echo "$archive"
done
(cd "$dist" && if command -v sha256sum >/dev/null; then sha256sum "${archives[@]}"; else shasum -a 256 "${archives[@]}"; fi) >"$dist/SHA256SUMS"
