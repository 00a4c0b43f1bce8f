#!/usr/bin/env bash
# Make a Debian package from what "make install PREFIX=/usr" has put in a folder, and print its path.
# It depends on this system's libraries, so build it on the release that is to run it.
#
# Usage: build-deb.sh STAGE OUTPUT_FOLDER
set -euo pipefail
umask 022

if (($# != 2)); then
    echo "Usage: build-deb.sh STAGE OUTPUT_FOLDER" >&2
    exit 64
fi
if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "A package can be built only on Debian or Ubuntu, with dpkg-dev installed." >&2
    exit 1
fi

root=$(dirname "$(dirname "$(realpath "$0")")")
mkdir -p "$2"
output=$(realpath "$2")
cd "$1"

version=$(sed -n 's/^#define TADPOLE_VERSION "\(.*\)"/\1/p' "$root/lib/base.h")
maintainer="${DEBFULLNAME:-Tadpole OS} <${DEBEMAIL:-unset@tadpole.invalid}>"

put() { install -D -m "$1" "$root/$2" "$3"; }

put 640 deploy/debian/tadpole.env etc/tadpole/tadpole.env
put 644 deploy/debian/redis-tadpole.conf etc/redis/redis-tadpole.conf
put 644 deploy/debian/tmpfiles.conf usr/lib/tmpfiles.d/tadpole.conf
put 755 deploy/debian/apply-site usr/lib/tadpole/apply-site
put 755 scripts/allow-sandbox.sh usr/lib/tadpole/allow-sandbox.sh
put 644 deploy/debian/lintian-overrides usr/share/lintian/overrides/tadpole
put 644 LICENSE usr/share/doc/tadpole/copyright
for script in postinst prerm postrm; do put 755 "deploy/debian/$script" "DEBIAN/$script"; done
while read -r unit; do
    put 644 "deploy/systemd/$unit" "lib/systemd/system/$unit"
done < <(find "$root/deploy/systemd" -type f -printf '%P\n')

mv usr/share/zsh/site-functions usr/share/zsh/vendor-completions
gzip -9n usr/share/man/man1/tadpole.1
for program in usr/bin/tadpole-*; do ln -s tadpole.1.gz "usr/share/man/man1/${program##*/}.1.gz"; done
gzip -9n >usr/share/doc/tadpole/changelog.gz <<END
tadpole ($version) unstable; urgency=medium

  * Tadpole OS $version, built from its source by "make deb".

 -- $maintainer  $(date -uR -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
strip --remove-section=.comment --remove-section=.note usr/bin/*
find . -type d -exec chmod 755 {} +
find etc -type f -printf '/%p\n' | sort >DEBIAN/conffiles
find lib usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums

# dpkg-shlibdeps insists on a source package's control file, but needs nothing from it.
mkdir debian
touch debian/control
libraries=$(dpkg-shlibdeps --warnings=0 -O "$PWD"/usr/bin/*)
rm -r debian

architecture=$(dpkg --print-architecture)
control=$(<"$root/deploy/debian/control")
control=${control/@VERSION@/"$version"}
control=${control/@ARCHITECTURE@/"$architecture"}
# What the keeper does not load is inside it.
loaded=$(readelf --dynamic usr/bin/tadpole-keeper)
linked_in=
for pair in libsqlite3=libsqlite3-dev libcrypto=libssl-dev; do
    # shellcheck disable=SC2016 # the fields are dpkg's
    [[ $loaded == *"${pair%=*}.so"* ]] || linked_in+=$(dpkg-query --show \
        --showformat='${source:Package} (= ${source:Version}), ' "${pair#*=}:$architecture")
done
[[ $linked_in ]] || control=${control/$'Built-Using: @LINKED_IN@\n'/}
control=${control/@LINKED_IN@/"${linked_in%, }"}
control=${control/@MAINTAINER@/"$maintainer"}
control=${control/@SIZE@/"$(du -sk --exclude=DEBIAN . | cut -f1)"}
printf '%s\n' "${control/@LIBRARIES@/"${libraries#shlibs:Depends=}"}" >DEBIAN/control

package=$output/tadpole_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip -z6 --build . "$package" >/dev/null
echo "$package"
