#!/usr/bin/env bash
# Let bubblewrap make user namespaces where AppArmor restricts them, as on Ubuntu 24.04. It then may
# for every user of this machine. To undo it: apparmor_parser -R on the profile, then delete that.
#
# Usage: allow-sandbox.sh
set -euo pipefail

PROFILE=/etc/apparmor.d/tadpole-bwrap
PATH=$PATH:/usr/sbin:/sbin

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

for program in bwrap apparmor_parser; do
    command -v "$program" >/dev/null && continue
    echo "$program is not installed, so there is nothing to allow. Run \"tadpole doctor\"." >&2
    exit 1
done

as_root tee "$PROFILE" >/dev/null <<END
abi <abi/4.0>,
include <tunables/global>

profile tadpole-bwrap "$(realpath "$(command -v bwrap)")" flags=(unconfined) {
  userns,
}
END
if ! as_root apparmor_parser --replace "$PROFILE"; then
    as_root rm -f "$PROFILE"
    exit 1
fi
echo "Wrote and loaded $PROFILE." >&2
