#!/usr/bin/env bash
# Run the showcase mission on the sample documents, and show what the agents did and the brief.
# Uses the data folder's engine if that is running; otherwise starts one, and stops it afterwards.
#
# Usage: demo.sh
set -euo pipefail

# shellcheck source=scripts/run.sh
source "$(dirname "$0")/run.sh"

CLUSTER=cl-command
BRIEF=competitive_brief.md
ADVICE='A small model may skip a step: try again, or use a larger one.'

engine_pid=''
scratch=''

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "$@"
    exit 1
}

tidy_up() {
    if kill "$engine_pid" 2>/dev/null; then wait "$engine_pid" || true; fi
    rm -rf "$scratch"
}

start_engine() {
    local engine_output=$scratch/engine
    offer_model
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

# A model may ask a question, or for a tool that needs approval, and the demo then waits.
offer_dashboard() {
    local link
    link=$("$tadpole" link 2>/dev/null) || return 0
    say "To watch the team, and answer anything that it asks, open $link"
}

# was ACTION FILE: goes by the receipt, since a model may claim what it never did.
was() { grep -Eq "^${2//./\\.} +($1)" "$scratch/receipt"; }

unread_samples() {
    local sample
    for sample in "$root"/defaults/demo/samples/*; do
        was read "samples/${sample##*/}" || printf ' %s' "samples/${sample##*/}"
    done
}

if (($#)); then
    say "Usage: demo.sh"
    exit 64
fi

data=$("$tadpole" doctor --data-dir)
scratch=$(mktemp -d)
trap tidy_up EXIT
if [[ ! -e $data/run/url ]] || ! "$tadpole" status >/dev/null 2>&1; then start_engine; fi

upload_samples
offer_dashboard
status=0
"$tadpole" send --json --cluster "$CLUSTER" 1 - <"$root/defaults/demo/mission.txt" \
    >"$scratch/mission" || status=$?
mission=$(sed -n 's/^  "id": "\(.*\)",$/\1/p' "$scratch/mission")
[[ -n $mission ]] || exit "$status" # it has said why

printf '\n---- What the agents did ----\n\n'
if ((status == 0)); then # the tree of runs, and the answer
    "$tadpole" missions "$mission" | sed -n '/^Flag: /d; /^AGENT /,$p'
    echo
fi
"$tadpole" receipt "$mission" >"$scratch/receipt" || (($? == 1)) # 1 is for a flag, which it shows
cat "$scratch/receipt"
echo
((status == 0)) || exit "$status"

was 'written|observed' "$BRIEF" || fail "The mission ended without writing $BRIEF. $ADVICE"
printf -- '---- %s ----\n\n' "$BRIEF"
"$tadpole" download "$CLUSTER" "$BRIEF"
printf '\nThe brief is in %s\n' "$data/workspaces/$CLUSTER/$BRIEF"

unread=$(unread_samples)
[[ -z $unread ]] || fail "Do not trust this brief. No agent was seen to read$unread. $ADVICE"
