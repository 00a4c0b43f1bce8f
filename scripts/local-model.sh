#!/usr/bin/env bash
# Set up Ollama and a chat model for Tadpole OS, without root. See docs/local-models.md.
#
# Usage: local-model.sh DATA_DIR
# Exits 0 when a model is ready, 1 when there is none (declined or failed), 2 on bad usage.
# Keeps to bash 3.2 and needs no jq, so that it runs on a stock macOS or a bare container.
set -euo pipefail

# Tool-calling models in Ollama's library, best first. The memory columns leave room for the
# context and the rest of the machine. The larger models are never picked for a CPU ("-"):
# they would fit, but an agent's turn would take minutes.
#  tag                  download MB   GPU MiB   CPU MiB   CPU cores
LIBRARY_MODELS='
   qwen3:14b            9300          15000     -         -
   qwen3:8b             5200          7500      -         -
   qwen3:4b-instruct    2500          5000      7000      4
   qwen3:1.7b           1400          3000      3500      1
   qwen3:0.6b           520           1500      1800      1'

# Tried in turn when the library is out of reach. They need no login, and Ollama can convert
# their architectures from safetensors.
HUB_REPOS='Qwen/Qwen2.5-1.5B-Instruct HuggingFaceTB/SmolLM2-1.7B-Instruct'
HUB_DOWNLOAD_MB=3500
HUB_MEMORY_MIB=3500
QUANTISATION=q4_K_M

RELEASE_URL=https://ollama.com/download
PROC=/proc
CGROUPS=/sys/fs/cgroup

home=''       # DATA_DIR/ollama
url=''        # where Ollama answers
ollama=''     # the binary
server_pid='' # set only for a server that this script started
model=''
model_mb=''

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }

# fail PROBLEM REMEDY
fail() {
    say "No local model: $1"
    say "What to do: $2"
    say "Or put a provider key in .env and run \`make run\`."
    exit 1
}

# --- The machine ---

has_nvidia() { have nvidia-smi && nvidia-smi -L 2>/dev/null | grep '^GPU' >/dev/null; }

# cgroup_values CONTROLLER FILE: an ancestor's limit binds too, so print one for every level.
# The controller is empty for cgroup v2.
cgroup_values() {
    local path
    path=$(awk -F: -v want=",$1," 'index("," $2 ",", want) { print $3 }' \
        "$PROC/self/cgroup" 2>/dev/null) || true
    while :; do
        cat "$CGROUPS/$1$path/$2" 2>/dev/null || true
        [[ $path == */* ]] || break
        path=${path%/*}
    done
}

smallest() { awk '/^[0-9]+$/ && (!n++ || $1 < min) { min = $1 } END { print n ? min : 0 }'; }

memory_mib() {
    {
        if [[ -r $PROC/meminfo ]]; then
            awk '/^MemTotal:/ { printf "%.0f\n", $2 * 1024 }' "$PROC/meminfo"
        else
            sysctl -n hw.memsize 2>/dev/null || true
        fi
        cgroup_values '' memory.max
        cgroup_values memory memory.limit_in_bytes
    } | smallest | awk '{ printf "%d\n", $1 / 1048576 }'
}

cpu_cores() {
    {
        nproc 2>/dev/null || getconf _NPROCESSORS_ONLN
        {
            cgroup_values '' cpu.max
            paste <(cgroup_values cpu cpu.cfs_quota_us) <(cgroup_values cpu cpu.cfs_period_us)
        } | awk '/^[0-9]/ { print int(($1 + $2 - 1) / $2) }'
    } | smallest
}

gpu_mib() {
    if has_nvidia; then
        { nvidia-smi --query-gpu=memory.total --format=csv,noheader,nounits || true; } |
            awk '$1 + 0 > max { max = $1 + 0 } END { print max + 0 }'
    elif [[ $(uname -s)-$(uname -m) == Darwin-arm64 ]]; then
        # Metal may use about two thirds of the unified memory.
        echo $(($(memory_mib) * 2 / 3))
    else
        echo 0
    fi
}

pick_model() {
    local memory row
    model=${LOCAL_MODEL_NAME:-}
    [[ -z $model && -z ${LOCAL_MODEL_REPO:-} ]] || return 0
    memory=$(memory_mib)
    row=$(awk -v gpu="$(gpu_mib)" -v memory="$memory" -v cores="$(cpu_cores)" '
        NF && (gpu >= $3 || ($4 != "-" && memory >= $4 && cores >= $5)) { print $1, $2; exit }
    ' <<<"$LIBRARY_MODELS")
    [[ -n $row ]] || fail "$memory MiB of memory is too little for any listed model." \
        "raise the memory to 2 GiB, or name a model: LOCAL_MODEL=1 LOCAL_MODEL_NAME=TAG make run"
    read -r model model_mb <<<"$row"
}

# --- The question ---

describe_downloads() {
    say "Setting up a local model downloads, unless already there:"
    if [[ -z $ollama ]]; then
        if [[ -n $(conda_tool) ]] && ! has_nvidia; then
            say "  Ollama, from conda-forge: about 100 MB"
        else
            say "  Ollama, with its GPU libraries: up to 2000 MB"
        fi
    fi
    if [[ -n ${LOCAL_MODEL_REPO:-} ]]; then
        say "  $LOCAL_MODEL_REPO, from Hugging Face: about 2000 MB per billion parameters"
    elif [[ -n $model_mb ]]; then
        say "  $model: about $model_mb MB (failing that, $HUB_DOWNLOAD_MB MB from Hugging Face)"
    else
        say "  $model: about 650 MB per billion parameters"
    fi
}

confirm() {
    local reply='' remedy="run \`LOCAL_MODEL=1 make run\` to say yes."
    [[ ${LOCAL_MODEL:-} != 1 ]] || return 0
    [[ -t 0 ]] || fail "there is no terminal to ask on." "$remedy"
    read -r -p 'Set it up now? [y/N] ' reply || true
    [[ $reply =~ ^[Yy]([Ee][Ss])?$ ]] || fail "you declined." "$remedy"
}

# --- The binary ---

runs() { [[ -f $1 && -x $1 ]] && OLLAMA_HOST=$url "$1" --version >/dev/null 2>&1; }

find_ollama() {
    local candidate
    for candidate in "$(command -v ollama || true)" "$home/conda/bin/ollama" \
        "$home/release/bin/ollama" "$home/release/ollama" "$(readlink "$home/ollama" || true)"; do
        if runs "$candidate"; then
            # Absolute, because the link must work from any directory.
            ollama=$(cd "$(dirname "$candidate")" && pwd)/${candidate##*/}
            return 0
        fi
    done
    return 1
}

conda_tool() {
    local tool
    for tool in micromamba mamba conda; do
        if have "$tool"; then
            echo "$tool"
            return
        fi
    done
}

install_from_conda() {
    local tool build='cpu*'
    tool=$(conda_tool)
    [[ -n $tool ]] || return 1
    # Left to itself the solver may pick the CUDA build, which is gigabytes larger.
    if has_nvidia; then build='cuda*'; fi
    say "Installing Ollama from conda-forge with $tool..."
    rm -rf "$home/conda"
    "$tool" create -y -p "$home/conda" --override-channels -c conda-forge "ollama=*=$build" \
        >>"$home/install.log" 2>&1 && find_ollama && return 0
    say "That failed; see $home/install.log."
    return 1
}

release_archive() {
    case $(uname -s)-$(uname -m) in
        Linux-x86_64) echo ollama-linux-amd64.tar.zst ;;
        Linux-aarch64 | Linux-arm64) echo ollama-linux-arm64.tar.zst ;;
        Darwin-*) echo ollama-darwin.tgz ;;
        *) return 1 ;;
    esac
}

# download URL FILE: FILE appears only when whole, and a later run resumes FILE.part.
download() {
    local status=0
    local fetch=(curl -fL --progress-bar --retry 3 --connect-timeout 20
        --speed-limit 1024 --speed-time 300 -o "$2.part")
    [[ ! -f $2 ]] || return 0
    "${fetch[@]}" -C - "$1" || status=$?
    if ((status == 33)); then # the server cannot resume
        status=0
        "${fetch[@]}" "$1" || status=$?
    fi
    ((status == 0)) && mv "$2.part" "$2"
}

install_from_release() {
    local archive unpack=gzip
    archive=$(release_archive) || return 1
    [[ $archive != *.zst ]] || unpack=zstd
    have $unpack || fail "Ollama's release needs $unpack to unpack." \
        "install $unpack with your package manager, then run \`LOCAL_MODEL=1 make run\`."
    say "Downloading Ollama's official release..."
    download "$RELEASE_URL/$archive" "$home/$archive" || return 1
    rm -rf "$home/release"
    mkdir "$home/release"
    $unpack -dc <"$home/$archive" | tar -xf - -C "$home/release" || rm -rf "$home/release"
    rm -f "$home/$archive"
    find_ollama
}

install_ollama() {
    install_from_conda || install_from_release || fail "Ollama could not be installed." \
        "install it from $RELEASE_URL, then run \`LOCAL_MODEL=1 make run\`."
}

# --- The server ---

# Reads OLLAMA_HOST as Ollama does: the port defaults to 11434 only when there is no scheme.
server_url() {
    local host=${OLLAMA_HOST:-127.0.0.1} scheme=http port=11434 path=''
    case $host in
        http://*) port=80 ;;
        https://*) scheme=https port=443 ;;
    esac
    host=${host#*://}
    if [[ $host == */* ]]; then path=/${host#*/} host=${host%%/*}; fi
    if [[ $host =~ ^(.*):([0-9]+)$ ]]; then host=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]}; fi
    # "Every interface" is an address to listen on, not one to connect to.
    case $host in '' | 0.0.0.0 | '[::]') host=127.0.0.1 ;; esac
    echo "$scheme://$host:$port${path%/}"
}

is_loopback() { [[ $url =~ ^http://(localhost|127\.[0-9.]+|\[::1\]):[0-9]+$ ]]; }

# api SECONDS PATH [JSON]
api() {
    local options=(-sS --max-time "$1")
    if is_loopback; then options+=(--noproxy '*'); fi
    if (($# > 2)); then options+=(-H 'Content-Type: application/json' -d "$3"); fi
    curl "${options[@]}" "$url$2"
}

server_answers() { [[ $(api 5 /api/tags 2>/dev/null) == *'"models"'* ]]; }

stop_server() {
    [[ -n $server_pid ]] || return 0
    kill "$server_pid" 2>/dev/null || true
    wait "$server_pid" 2>/dev/null || true
}

start_server() {
    local deadline=$((SECONDS + 60))
    if server_answers; then return 0; fi
    OLLAMA_HOST=$url "$ollama" serve </dev/null >"$home/setup.log" 2>&1 &
    server_pid=$!
    while kill -0 "$server_pid" 2>/dev/null && ((SECONDS < deadline)); do
        if server_answers; then return 0; fi
        sleep 0.1
    done
    tail -n 3 "$home/setup.log" >&2
    fail "Ollama did not start at $url; see $home/setup.log." \
        "if the port is taken, set OLLAMA_HOST=127.0.0.1:PORT in .env and run \`make run\`."
}

# --- The model ---

# json_strings KEY: every plain string value of KEY on stdin. Enough for model and file names.
json_strings() { { grep -o "\"$1\": *\"[^\"]*\"" || true; } | cut -d '"' -f 4; }

lower() { tr '[:upper:]' '[:lower:]' <<<"$1"; }
show() { api 30 /api/show "{\"model\":\"$1\"}"; }

# Embedding models cannot chat, and cloud models are listed locally but run elsewhere.
is_chat_model() {
    local details capability='"capabilities": *\[[^]]*"completion"'
    [[ $(lower "$1") != *[:-]cloud ]] || return 1
    details=$(show "$1") || return 1
    [[ $details != *'"remote_host"'* && $details =~ $capability ]]
}

imported_name() { lower "${1##*/}"; }

# Sets model to one that is already there. With an override, only the named model counts.
find_chat_model() {
    local name wanted=${LOCAL_MODEL_NAME:-}
    [[ -z ${LOCAL_MODEL_REPO:-} ]] || wanted=$(imported_name "$LOCAL_MODEL_REPO")
    for name in $(api 30 /api/tags | json_strings name); do
        [[ -z $wanted || $name == "$wanted" || $name == "$wanted:latest" ]] || continue
        if is_chat_model "$name"; then
            model=$name
            return 0
        fi
    done
    return 1
}

client() { OLLAMA_HOST=$url "$ollama" "$@" >&2; }

# A model can install and still fail to load, most often for lack of memory.
model_answers() {
    local reply text='"(content|thinking)": *"[^"]'
    say "Checking that $model answers..."
    reply=$(api 600 /api/chat "{\"model\":\"$model\",\"stream\":false,\"think\":false,
        \"messages\":[{\"role\":\"user\",\"content\":\"Say hello.\"}],
        \"options\":{\"num_predict\":16,\"temperature\":0}}") || true
    [[ $reply =~ $text ]] && return 0
    say "$model did not answer: ${reply:-no reply}"
    return 1
}

# A model that cannot answer is removed, or the next run would take it for a working one.
keep_if_it_answers() {
    model_answers && return 0
    client rm "$model" || true
    return 1
}

pull_model() {
    say "Pulling $model from Ollama's library..."
    client pull "$model" && keep_if_it_answers
}

# download_repo REPO DIR: top-level files only, since subfolders hold other formats.
download_repo() {
    local hub=${HF_ENDPOINT:-https://huggingface.co} files file
    local needed='model[-0-9a-z]*\.safetensors(\.index\.json)?|tokenizer\.model|chat_template\.jinja'
    needed+='|(config|generation_config|tokenizer(_config)?|special_tokens_map|added_tokens)\.json'
    files=$(curl -fsSL --retry 2 --max-time 60 "${hub%/}/api/models/$1" |
        json_strings rfilename | grep -Ex "$needed") || return 1
    if [[ $files != *.safetensors* ]]; then
        say "$1 has no safetensors weights."
        return 1
    fi
    mkdir -p "$2"
    for file in $files; do
        say "  $file"
        download "${hub%/}/$1/resolve/main/$file" "$2/$file" || return 1
    done
}

# Ollama guesses the template by likeness to those it knows, and after a miss sends the bare
# prompt, so the model rambles. ChatML is spelled out here; other formats are left to the guess.
write_modelfile() {
    echo 'FROM .'
    grep -qs 'im_start' "$1/tokenizer_config.json" "$1/chat_template.jinja" || return 0
    cat <<'MODELFILE'
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER stop <|im_start|>
MODELFILE
}

has_chat_template() {
    local details bare='"template": *"\{\{ \.Prompt \}\}"'
    details=$(show "$model") || return 1
    [[ $details == *'"template"'* && ! $details =~ $bare ]] && return 0
    say "Ollama does not know the chat template of $model."
    client rm "$model" || true
    return 1
}

import_repo() {
    local dir=$home/download/${1/\//--} status=0
    model=$(imported_name "$1")
    say "Importing $1 from Hugging Face..."
    download_repo "$1" "$dir" || return 1
    write_modelfile "$dir" >"$dir/Modelfile"
    say "Converting it to $QUANTISATION, which takes a few minutes..."
    (cd "$dir" && client create "$model" --quantize "$QUANTISATION" -f Modelfile) || status=$?
    rm -rf "$dir"
    ((status == 0)) && has_chat_template && keep_if_it_answers
}

import_any_repo() {
    local repo
    if (($(memory_mib) < HUB_MEMORY_MIB)); then
        say "The Hugging Face models need $HUB_MEMORY_MIB MiB of memory."
        return 1
    fi
    for repo in $HUB_REPOS; do
        if import_repo "$repo"; then return 0; fi
    done
    return 1
}

install_model() {
    local tag=$model again="then run \`LOCAL_MODEL=1 make run\`; downloads resume."
    if [[ -n ${LOCAL_MODEL_REPO:-} ]]; then
        import_repo "$LOCAL_MODEL_REPO" || fail "$LOCAL_MODEL_REPO could not be imported." \
            "free some disk, or set LOCAL_MODEL_REPO to a public chat model that Ollama can convert, $again"
    elif [[ -n ${LOCAL_MODEL_NAME:-} ]]; then
        # No fallback: a different model is not what was asked for.
        pull_model || fail "$tag could not be set up." \
            "check the tag at https://ollama.com/library or unset LOCAL_MODEL_NAME, $again"
    else
        pull_model || import_any_repo || fail "neither $tag nor a Hugging Face model worked." \
            "check the disk and the network (HTTPS_PROXY, or HF_ENDPOINT for a mirror), $again"
    fi
    rm -rf "$home/download"
}

# --- Main ---

check_settings() {
    local word='[A-Za-z0-9][A-Za-z0-9._-]*'
    case ${LOCAL_MODEL:-} in
        '' | 1) ;;
        0) fail "LOCAL_MODEL is 0." "run \`LOCAL_MODEL=1 make run\` to set one up." ;;
        *) fail "LOCAL_MODEL is '$LOCAL_MODEL'." "set it to 1 (yes) or 0 (no)." ;;
    esac
    [[ ${LOCAL_MODEL_NAME:-x} =~ ^$word(/$word)*(:$word)?$ ]] ||
        fail "LOCAL_MODEL_NAME is not an Ollama tag." "set it to a tag such as qwen3:1.7b."
    [[ $(lower "${LOCAL_MODEL_NAME:-}") != *[:-]cloud ]] ||
        fail "LOCAL_MODEL_NAME is a cloud model." "set it to a local tag such as qwen3:1.7b."
    [[ ${LOCAL_MODEL_REPO:-x/x} =~ ^$word/$word$ ]] ||
        fail "LOCAL_MODEL_REPO is not a Hugging Face repository." "set it to OWNER/NAME."
    have curl || fail "curl is missing." "install curl, then run \`make run\`."
}

make_home() {
    mkdir -p "$home" 2>/dev/null && [[ -w $home ]] && return 0
    fail "cannot write to $home." "fix that folder's permissions, then run \`make run\`."
}

# The link tells `tadpole up` to run this Ollama, so it is made only once a model is there.
finish() {
    if [[ -n $ollama && ! $ollama -ef $home/ollama ]]; then
        make_home
        ln -sfn "$ollama" "$home/ollama"
    fi
    say "Local model ready: $model"
    exit 0
}

# The link records an earlier yes, so starting that Ollama to look needs no new question.
finish_if_set_up() {
    if ! server_answers; then
        is_loopback || fail "nothing answers at $url, which is not this machine's loopback." \
            "start Ollama there, or unset OLLAMA_HOST, then run \`make run\`."
        [[ -n $ollama && -L $home/ollama ]] || return 0
        start_server
    fi
    if find_chat_model; then finish; fi
}

main() {
    if [[ $# != 1 || -z $1 || $1 == -* ]]; then
        say "Usage: local-model.sh DATA_DIR"
        exit 2
    fi
    home=${1%/}/ollama
    [[ $home == /* ]] || home=$PWD/$home
    check_settings
    url=$(server_url)
    trap stop_server EXIT
    trap 'fail "interrupted." "run \`LOCAL_MODEL=1 make run\`; downloads resume."' INT TERM HUP

    find_ollama || true
    finish_if_set_up
    pick_model
    describe_downloads
    confirm
    make_home
    [[ -n $ollama ]] || install_ollama
    start_server
    find_chat_model || install_model
    finish
}

# The tests source this file to point PROC and CGROUPS at a made-up machine.
if [[ ${BASH_SOURCE[0]} == "$0" ]]; then main "$@"; fi
