#!/usr/bin/env bash
# Install the dashboard's npm packages, unless those of this lock file are there already.
#
# Usage: node-packages.sh run|test
#   run   only what the build needs
#   test  also the type checker, the linters and axe
set -euo pipefail
cd "$(dirname "$0")/../web"

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

case "$#:${1:-}" in
    1:run) which=--omit=dev least=12 ;; # esbuild is a program of its own, so an old Node will do
    1:test) which=--include=dev least=18 ;;
    *)
        echo "Usage: node-packages.sh run|test" >&2
        exit 64
        ;;
esac

ADVICE='Install a current one from https://nodejs.org/en/download, then try again.'
version=$(node --version 2>/dev/null) ||
    fail "The dashboard is built with Node.js, and there is no \"node\" on PATH. $ADVICE"
major=${version%%.*}
((${major#v} >= least)) ||
    fail "The dashboard needs Node.js $least or later, and $(command -v node) is $version. $ADVICE"

# By content, since a checkout changes the times of files.
if cmp -s package-lock.json node_modules/.lock-test || cmp -s package-lock.json "node_modules/.lock-$1"; then
    exit 0
fi
command -v npm >/dev/null || fail "The dashboard is built with npm, and there is none on PATH. $ADVICE"

# Under an old Node, npm leaves out esbuild's own program unless it is told of a newer one.
pretend=()
((${major#v} >= 18)) || pretend=(--node-version=18.18.0 --force)
npm ci "$which" "${pretend[@]}" --ignore-scripts --no-update-notifier --loglevel=error >/dev/null ||
    fail "The dashboard's packages could not be installed. Mend what npm reported above, then try again."
cp package-lock.json "node_modules/.lock-$1"
