#!/usr/bin/env bash
# Start the engine from this checkout, first setting up a local model if one is asked for, or
# offering to if it has none.
#
# Usage: run.sh [the flags of "tadpole up"]
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
tadpole=$root/build/bin/tadpole

is_model_asked_for() { [[ ${LOCAL_MODEL:-} == 1 || -n ${LOCAL_MODEL_NAME:-}${LOCAL_MODEL_REPO:-} ]]; }

# Nothing here is a reason to stop: without a model the engine starts degraded, and it explains a
# bad flag or setting itself.
offer_model() {
    local data ollama
    if ! is_model_asked_for && "$tadpole" doctor --model "$@" >/dev/null 2>&1; then return; fi
    data=$("$tadpole" doctor --data-dir "$@" 2>/dev/null) || return 0
    ollama=$("$tadpole" doctor --ollama-url "$@") # OLLAMA_HOST may be in .env

    # The data folder is private, whoever makes it.
    (umask 077 && OLLAMA_HOST=$ollama exec "$root/scripts/local-model.sh" "$data") || true
}

# Nor is this: without a sandbox, only the tools that run code refuse.
offer_sandbox() {
    local fault answer
    fault=$("$root/build/bin/tadpole-warden" --check 2>/dev/null) && return
    [[ -n $fault ]] || return 0
    echo "Agents cannot run code: $fault" >&2
    [[ $fault == *allow-sandbox.sh* && -t 0 ]] || return 0
    read -rp "Run it now? It uses sudo to add an AppArmor profile for bubblewrap. [y/N] " answer || return 0
    [[ $answer == [yY]* ]] || return 0
    if "$root/scripts/allow-sandbox.sh"; then
        "$root/build/bin/tadpole-warden" --check >&2 || true
    fi
}

if [[ ! -x $tadpole ]]; then
    echo "Tadpole OS is not built yet. Run \"make run\"." >&2
    exit 1
fi

# demo.sh reads this file for what is above.
if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    offer_sandbox
    offer_model "$@"
    exec "$tadpole" up "$@"
fi
