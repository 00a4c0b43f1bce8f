#!/usr/bin/env bash
# Install the system packages that are missing. Says nothing when none is.
#
# Usage: dependencies.sh run|test|bench|fuzz
set -euo pipefail

# One need a line. The first word is the package to install; any word on the line meets the need,
# as an installed package or, after a slash, as a program.
RUN_NEEDS='
    build-essential
    pkg-config /pkg-config
    nginx-light /nginx
    redis-server /redis-server
    libfcgi-dev
    libsqlite3-dev
    libcurl4-openssl-dev libcurl4-gnutls-dev
    libjansson-dev
    libmsgpack-dev libmsgpack-c-dev
    libsodium-dev
    libhiredis-dev
    libevent-dev
    libwslay-dev
    libhttp-parser-dev
    libssl-dev
    libpcre2-dev
    libseccomp-dev
    libgumbo-dev
    libuchardet-dev
    libcsv-dev
    libzip-dev
    libexpat1-dev
    libjpeg-dev
    libpng-dev
    libwebp-dev
    libexif-dev
    libyaml-dev
    zlib1g-dev
    uthash-dev
    nodejs /node
    npm /npm
    ca-certificates
    tzdata
    curl /curl
    git /git
    bubblewrap /bwrap
    poppler-utils /pdftotext
    poppler-data
    python3
    python3-venv
    zstd /zstd'
TEST_NEEDS='
    libcmocka-dev
    clang-format /clang-format
    clang-tidy /clang-tidy
    shellcheck /shellcheck
    iproute2 /ip
    docker-compose docker-compose-plugin docker-compose-v2 /docker-compose
    avahi-daemon
    avahi-utils
    socat /socat
    tesseract-ocr /tesseract
    universal-ctags
    chromium-headless-shell /chromium-headless-shell /chromium /chromium-browser
    fonts-dejavu-core fonts-liberation'
BENCH_NEEDS='
    chromium /chromium /chromium-browser
    wrk /wrk'
FUZZ_NEEDS='
    clang /clang
    libclang-rt-dev'

POLICY=/usr/sbin/policy-rc.d
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

missing=()
services=() # those that installing would start
policy_is_ours=''

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }
is_offered() { [[ $(apt-cache policy "$1") == *'Candidate: '[0-9]* ]]; }
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

fail() {
    say "$@"
    exit 1
}

# Package names differ elsewhere, so there the best we can do is look for the things themselves.
check_other_system() {
    [[ $(uname -s) == Linux ]] ||
        fail "Tadpole OS runs on Linux. Use a Debian or Ubuntu virtual machine, container or WSL 2."
    have cc && have nginx && have redis-server && have pkg-config && have node && have npm &&
        pkg-config --exists fcgi sqlite3 libcurl jansson libsodium hiredis libevent_core \
            libcrypto libpcre2-8 libseccomp yaml-0.1 gumbo uchardet libzip expat \
            libjpeg libpng libwebp libwebpdemux libexif && return
    say "Packages are installed automatically only on Debian and Ubuntu."
    fail "Install this system's equivalents of these, then try again: $(awk 'NF { print $1 }' <<<"$1" | xargs)"
}

find_missing() {
    local installed ways way
    installed=$'\n'$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')$'\n'
    while read -ra ways; do
        for way in "${ways[@]}"; do
            if [[ $way == /* ]] && have "${way#/}"; then continue 2; fi
            if [[ $installed == *$'\n'"installed $way"$'\n'* ]]; then continue 2; fi
        done
        ((${#ways[@]} == 0)) || missing+=("${ways[0]}")
    done <<<"$1"
}

# The engine runs its own nginx and Redis. The packages would start the system's, on ports 80 and
# 6379, and fail to install if those are taken. A policy that is already there is not ours to change.
# The tests run their own Avahi too, and the system's would announce this machine to its network.
hold_services() {
    [[ " ${missing[*]} " != *" nginx-light "* ]] || services+=(nginx)
    [[ " ${missing[*]} " != *" redis-server "* ]] || services+=(redis-server)
    [[ " ${missing[*]} " != *" avahi-daemon "* ]] || services+=(avahi-daemon)
    ((${#services[@]})) || return 0
    trap release_services EXIT
    trap 'exit 1' INT TERM HUP
    [[ ! -e $POLICY && ! -L $POLICY ]] || return 0
    policy_is_ours=yes
    as_root tee "$POLICY" >/dev/null <<END
#!/bin/sh
# Left by an interrupted install of Tadpole OS's packages, if you can read this. Delete it.
case "\$*" in $(printf '*%s*|' "${services[@]}" | sed 's/|$//')) exit 101 ;; esac
END
    as_root chmod 755 "$POLICY"
}

release_services() {
    local service
    [[ -z $policy_is_ours ]] || as_root rm -f "$POLICY"
    for service in "${services[@]}"; do
        [[ -e /etc/init.d/$service ]] || continue
        if [[ -d /run/systemd/system ]]; then
            as_root systemctl --quiet disable --now "$service"
        else
            as_root update-rc.d "$service" disable
        fi || say "Could not turn off the system's $service, which Tadpole OS does not need."
    done
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get -qq -y -o DPkg::Lock::Timeout=120 "$@" </dev/null >&2
}

install_missing() {
    local by_hand="apt-get install ${missing[*]}"
    ((EUID == 0)) || have sudo || fail "Packages are missing, and so is sudo. As root, run: $by_hand"
    say "Installing ${missing[*]}"
    as_root true || fail "sudo was refused. As root, run: $by_hand"

    # One broken third-party source fails the update, though the lists we need have arrived.
    apt_get update || say "Some package lists could not be updated. Trying with what there is."
    if is_offered libmsgpack-c-dev; then
        missing=("${missing[@]/#libmsgpack-dev/libmsgpack-c-dev}")
    fi
    is_offered chromium-headless-shell || missing=("${missing[@]/#chromium-headless-shell/chromium}")
    hold_services
    apt_get install --no-install-recommends "${missing[@]}" ||
        fail "The packages could not be installed. Mend what apt reported above, then try again."
}

case "$#:${1:-}" in
    1:run) needs=$RUN_NEEDS ;;
    1:test) needs=$RUN_NEEDS$TEST_NEEDS ;;
    1:bench) needs=$RUN_NEEDS$TEST_NEEDS$BENCH_NEEDS ;;
    1:fuzz) needs=$RUN_NEEDS$TEST_NEEDS$FUZZ_NEEDS ;;
    *)
        say "Usage: dependencies.sh run|test|bench|fuzz"
        exit 64
        ;;
esac

if have dpkg-query && have apt-get; then
    find_missing "$needs"
    ((${#missing[@]} == 0)) || install_missing
else
    check_other_system "$needs"
fi
