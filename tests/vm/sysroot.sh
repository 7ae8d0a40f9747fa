#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: sysroot.sh ARCH
#
# Prints the folder of a small Debian root for a foreign architecture, and
# unpacks it first if need be. Its guests run on it, and their reader is linked
# against it.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/vm/debian.sh
. "$VM/debian.sh"

PACKAGES="bash busybox-static coreutils dash diffutils findutils grep gzip jq
	kmod mawk mount procps sed sqlite3 tar util-linux
	gcc git nginx perl-base python3-minimal redis-tools
	libarchive-dev libbpf-dev libdw-dev libjson-c-dev libkmod-dev libsqlite3-dev
	libiberty-dev libstdc++-12-dev zlib1g-dev"

unpack_sysroot() {
	local link

	[ "$(cat "$ROOT/packages" 2>/dev/null)" != "$PACKAGES" ] || return 0
	echo "Fetching a Debian root for $ARCH into $ROOT"
	rm -rf "$ROOT"
	debian_select bookworm "$ARCH"
	# shellcheck disable=SC2086 # one word a package
	debian_unpack_root "$ROOT" $PACKAGES
	# No maintainer script has run, so do the little that they would.
	ln -sf mawk "$ROOT/usr/bin/awk"
	printf '%s\n' root:x:0:0::/root:/bin/bash \
		nobody:x:65534:65534::/:/bin/false >"$ROOT/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$ROOT/etc/group"
	# The cross linker would follow an absolute link out of the root.
	find "$ROOT/usr/lib" -name '*.so' -lname '/*' | while read -r link; do
		ln -sfr "$ROOT$(readlink "$link")" "$link"
	done
	echo "$PACKAGES" >"$ROOT/packages"
}

ARCH=${1:?name an architecture}
ROOT=$CACHE/roots/$ARCH
locked "root-$ARCH" unpack_sysroot >&2
echo "$ROOT"
