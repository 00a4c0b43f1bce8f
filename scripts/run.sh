#!/usr/bin/env bash
# Start the engine from this checkout, first offering to set up a local model if it has none.
#
# Usage: run.sh [the flags of "tadpole up"]
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
tadpole=$root/build/bin/tadpole

# Nothing here is a reason to stop: without a model the engine starts degraded, and it explains a
# bad flag or setting itself.
offer_model() {
    local data ollama
    "$tadpole" doctor --model "$@" >/dev/null 2>&1 && return
    data=$("$tadpole" doctor --data-dir "$@" 2>/dev/null) || return 0
    ollama=$("$tadpole" doctor --ollama-url "$@") # OLLAMA_HOST may be in .env

    # The data folder is private, whoever makes it.
    (umask 077 && OLLAMA_HOST=$ollama exec "$root/scripts/local-model.sh" "$data") || true
}

if [[ ! -x $tadpole ]]; then
    echo "Tadpole OS is not built yet. Run \"make run\"." >&2
    exit 1
fi

# demo.sh reads this file for what is above.
if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    offer_model "$@"
    exec "$tadpole" up "$@"
fi
