#!/usr/bin/env bash
# Run the showcase mission on the sample documents, and show the brief that it writes.
# Uses the data folder's engine if that is running; otherwise starts one, and stops it afterwards.
#
# Usage: demo.sh
set -euo pipefail

# shellcheck source=scripts/run.sh
source "$(dirname "$0")/run.sh"

CLUSTER=cl-command
BRIEF=competitive_brief.md

engine_pid=''
engine_output=''

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "$@"
    exit 1
}

stop_engine() {
    if kill "$engine_pid" 2>/dev/null; then wait "$engine_pid" || true; fi
    rm -f "$engine_output"
}

start_engine() {
    offer_model
    engine_output=$(mktemp)
    trap stop_engine EXIT
    trap 'exit 1' TERM HUP

    # In a process group of its own, so that Ctrl-C cancels the mission before the engine stops.
    set -m
    "$tadpole" up </dev/null >"$engine_output" &
    engine_pid=$!
    set +m
    until [[ -s $engine_output ]]; do
        kill -0 "$engine_pid" 2>/dev/null || exit 1 # it has said why
        sleep 0.05
    done
    head -n 1 "$engine_output" >&2
}

upload_samples() {
    local sample
    for sample in "$root"/defaults/demo/samples/*; do
        "$tadpole" upload "$CLUSTER" "samples/${sample##*/}" "$sample"
    done
}

# Changes whenever the file is written, so that an earlier demo's brief does not pass for a new one.
version_of() { stat -c '%i %y' "$1" 2>/dev/null || true; }

if (($#)); then
    say "Usage: demo.sh"
    exit 64
fi

data=$("$tadpole" doctor --data-dir)
path=$data/workspaces/$CLUSTER/$BRIEF
if [[ ! -e $data/run/url ]] || ! "$tadpole" status >/dev/null 2>&1; then start_engine; fi

upload_samples
before=$(version_of "$path")
"$tadpole" send --cluster "$CLUSTER" 1 - <"$root/defaults/demo/mission.txt"

[[ -s $path && $(version_of "$path") != "$before" ]] ||
    fail "The mission ended without writing $BRIEF. A small model may skip a step: try again, or use a larger one."
printf '\n---- %s ----\n\n' "$BRIEF"
"$tadpole" download "$CLUSTER" "$BRIEF"
printf '\nThe brief is in %s\n' "$path"
