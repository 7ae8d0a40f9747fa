#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: kbuild.sh KERNEL DIR [MAKE ARGUMENT...]
#
# Runs kbuild on the modules in DIR, against a cached kernel and with a
# toolchain that fits it.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/common.sh"

# Where DIR appears in a private mount namespace. One path for all checkouts
# lets them share ccache's results.
MOUNT_POINT=$CACHE/tree

in_namespace() {
	local root=$1 dir

	shift
	if [ "$root" != / ]; then
		for dir in "$KERNEL_DIR" /dev /proc; do
			mkdir -p "$root$dir"
			mount --rbind "$dir" "$root$dir"
		done
		mkdir -p "$root/tmp"
	fi
	mkdir -p "$root$MOUNT_POINT"
	mount --bind "$DIR" "$root$MOUNT_POINT"
	exec chroot "$root" "$@" "M=$MOUNT_POINT"
}

run_in_namespace() {
	local unshare=(unshare --mount)

	[ "$EUID" = 0 ] || unshare+=(--map-root-user)
	export -f in_namespace
	export DIR KERNEL_DIR MOUNT_POINT
	"${unshare[@]}" bash -ec 'in_namespace "$@"' - "$@" 2>&1 |
		sed -u "s#$MOUNT_POINT/##g" >&2
}

[ $# -ge 2 ] || die "usage: kbuild.sh KERNEL DIR [MAKE ARGUMENT...]"
select_kernel "$1"
DIR=$(realpath "$2")
shift 2
"$VM/kernel.sh" "$KERNEL" >/dev/null

unset MAKEFLAGS MAKELEVEL MFLAGS
cross=
[ "$KERNEL_ARCH" = amd64 ] || cross=aarch64-linux-gnu-
[ ! -e "$KERNEL_DIR/cross" ] || cross=$(<"$KERNEL_DIR/cross")
export ARCH=${KERNEL_ARCH/amd64/x86}
make=(make -s -j "${JOBS:-$(nproc)}" -C "$KERNEL_DIR/build"
	"CROSS_COMPILE=$cross" CONFIG_DEBUG_INFO_BTF_MODULES=
	CONFIG_PAHOLE_VERSION=0 PAHOLE=/nonexistent "$@")

if [ -e "$KERNEL_DIR/toolchain" ]; then
	unset TMPDIR
	LC_ALL=C run_in_namespace "$(realpath "$KERNEL_DIR/toolchain")" \
		"${make[@]}" "CC=${cross}gcc"
elif command -v ccache >/dev/null && unshare -rm true 2>/dev/null; then
	CCACHE_DIR=$CACHE/ccache run_in_namespace / "${make[@]}" \
		"CC=ccache ${cross}gcc"
else
	"${make[@]}" "CC=${cross}gcc" "M=$DIR"
fi
