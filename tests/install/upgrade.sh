#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: upgrade.sh [deb|rpm]...
#
# Builds the packages of the last release and of this checkout. A guest whose
# init is systemd then installs, upgrades and removes them. KERNEL names its
# kernel.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

quietly() {
	"$@" >"$WORK/upgrade.log" 2>&1 || {
		tail -n 40 "$WORK/upgrade.log"
		die "failed: $*"
	}
}

# build_packages CHECKOUT FORMAT DIR
build_packages() {
	rm -rf "$3" "$3.new"
	quietly "$1/packaging/build.sh" "$2" "$3.new"
	mv "$3.new" "$3"
}

build_release() {
	local format

	unpack_release "$OLD_PACKAGES/source"
	for format; do
		[ -d "$OLD_PACKAGES/$format" ] ||
			build_packages "$OLD_PACKAGES/source" "$format" "$OLD_PACKAGES/$format"
	done
}

[ $# -gt 0 ] || set -- deb rpm
[[ "$* " =~ ^((deb|rpm) )+$ ]] || die "usage: upgrade.sh [deb|rpm]..."
if ! has_release; then
	echo "skip upgrade: this checkout's history lacks the last release"
	exit 0
fi
select_kernel "${KERNEL:-6.1}"
mkdir -p "$WORK"
export OLD_PACKAGES=$RELEASE_DIR NEW_PACKAGES=$WORK/packages
export OLD_BUILD=$RELEASE_DIR/$KERNEL DKMS_PACKAGES
export GUEST_ENV="OLD_PACKAGES NEW_PACKAGES OLD_BUILD DKMS_PACKAGES"

DKMS_PACKAGES=$("$SRC/tests/tool.sh" dkms)
locked "release-$RELEASE_COMMIT" build_release "$@"
"$VM/build.sh" "$KERNEL" release >/dev/null
cases=()
for format; do
	build_packages "$SRC" "$format" "$NEW_PACKAGES/$format"
	cases+=("$SRC/tests/install/upgrade_$format.sh")
done
exec "$VM/run.sh" "$KERNEL" "${cases[@]}"
