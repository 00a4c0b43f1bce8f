#!/usr/bin/env bash
# Run the checks that come before a release or a deployment, and print [OK] or [FAIL] for each.
# A check that cannot be made fails. "make verify" runs this.
#
# Usage: verify.sh [CHECK]...
# shellcheck disable=SC2317,SC2329 # the checks are called by name
set -uo pipefail
cd "$(dirname "$0")/.." || exit

CHECKS=(secrets dependencies workflows docs compatibility analysis tests long-tests benchmarks)
LOGS=${VERIFY_LOGS:-build/verify}
SCANNERS=build/scanners/bin
# The passwords of example addresses, and the bait in the test of exports.
MADE_UP='^(password|([A-Z]+_)?PASSWORD|pw|p%40ss|p%2Fw%25|(AKIA)?LEAK.*)$'
MADE_UP_LINES='PRIVATE KEY-----\\nLEAK'

build() { make -s -j"$(nproc)" "$@"; }

run_pytest() {
    build test-programs build/venv/ready
    build/venv/bin/pytest "$@"
}

# By the shapes of known keys. Guessing by entropy or by a name reports every hash and test.
check_secrets() {
    build build/scanners/ready
    if git ls-files | grep -E '(^|/)(\.env|token|[^/]*\.(key|pem|db))$'; then
        echo "These files are for secrets, and do not belong in git."
        return 1
    fi
    git ls-files -z | xargs -0 -n 200 -P "$(nproc)" "$SCANNERS/detect-secrets-hook" --no-verify \
        --exclude-secrets "$MADE_UP" --exclude-lines "$MADE_UP_LINES" \
        --disable-plugin={Keyword,IPPublic}Detector --disable-plugin={Base64,Hex}HighEntropyString
}

# Without --strict, pip-audit passes the packages that it could not look up.
check_dependencies() {
    local file files status=0
    files=$(git ls-files --error-unmatch '*package-lock.json' '*requirements.txt')
    build build/scanners/ready
    for file in $files; do
        echo "$file"
        case $file in
            *.json) npm audit --prefix "${file%/*}" ;;
            *.txt) "$SCANNERS/pip-audit" --strict --no-deps --disable-pip -r "$file" ;;
        esac || status=1
    done
    return "$status"
}

check_workflows() {
    local check=("$SCANNERS/check-jsonschema" --builtin-schema)
    build build/scanners/ready
    "${check[@]}" vendor.github-workflows .github/workflows/*.yml
    "${check[@]}" vendor.github-issue-forms .github/ISSUE_TEMPLATE/*.yml
    "${check[@]}" vendor.dependabot .github/dependabot.yml
}

check_docs() { run_pytest tests/system/test_reference.py; }
check_compatibility() { TADPOLE_BIN=build/asan/bin run_pytest tests/system/test_compat.py; }

check_analysis() {
    build system-packages
    build lint
}

check_tests() { make test; }
check_long_tests() { make test-long; }
check_benchmarks() { make bench; }

for name; do
    [[ $name != *' '* && " ${CHECKS[*]} " == *" $name "* ]] && continue
    echo "There is no check \"$name\". Choose from: ${CHECKS[*]}" >&2
    exit 64
done
(($#)) || set -- "${CHECKS[@]}"
mkdir -p "$LOGS" || exit
trap 'exit 130' INT

failed=0
for name; do
    SECONDS=0
    # Not as the condition of an "if", where "set -e" does nothing.
    (
        set -e
        "check_${name//-/_}"
    ) </dev/null >"$LOGS/$name.log" 2>&1
    status=$?
    if ((status == 0)); then
        echo "[OK]   $name ($SECONDS s)"
    else
        echo "[FAIL] $name ($SECONDS s): see $LOGS/$name.log"
        failed=1
    fi
done
exit $failed
