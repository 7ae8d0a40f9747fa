# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
#
# What the host-side scripts share: where things are, and the kernel matrix.

SRC=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
VM=$SRC/tests/vm
CACHE=${MEMALLOC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/memalloc}
mkdir -p "$CACHE/locks"
CACHE=$(realpath "$CACHE")
# Each checkout builds in a folder of its own, outside the checkout.
WORK=$CACHE/work/${SRC##*/}-$(md5sum <<<"$SRC" | cut -c 1-8)
# The last release, and where it is built.
RELEASE_COMMIT=c2c7ad8
RELEASE_DIR=$CACHE/releases/$RELEASE_COMMIT
PATH=$PATH:/usr/sbin:/sbin
# Huge pages for malloc spare the compiler most of its page faults.
export GLIBC_TUNABLES=${GLIBC_TUNABLES:-glibc.malloc.hugetlb=1}

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}

# kernel_names: every kernel of the matrix.
kernel_names() {
	awk '/^[^#]/ { print $1 }' "$VM/kernels"
}

# select_kernel NAME: set KERNEL, its folder and its row of the matrix. A tree
# that kernel.sh has been given keeps its row in its folder.
select_kernel() {
	read -r KERNEL KERNEL_ARCH KERNEL_SUITE KERNEL_PACKAGE KERNEL_VARIES < <(
		awk -v name="$1" '/^[^#]/ && $1 "" == name' "$VM/kernels" \
			"$CACHE/kernels/$1/row" 2>/dev/null) ||
		die "no kernel '$1'; choose from: $(kernel_names | xargs)"
	KERNEL_DIR=$CACHE/kernels/$KERNEL
}

# locked NAME COMMAND...: run COMMAND once nobody else holds the lock NAME.
locked() {
	local lock=$CACHE/locks/${1//\//-}

	shift
	(
		flock 9
		"$@"
	) 9>"$lock"
}

# A tarball or a shallow clone lacks it.
has_release() {
	git -C "$SRC" cat-file -e $RELEASE_COMMIT 2>/dev/null
}

# unpack_release DIR: unless it is there.
unpack_release() {
	[ ! -d "$1" ] || return 0
	mkdir -p "$1.new"
	git -C "$SRC" archive $RELEASE_COMMIT | tar -x -C "$1.new"
	mv "$1.new" "$1"
}

# userland: print the root that the selected kernel's guests run on.
userland() {
	if [ "$KERNEL_ARCH" = amd64 ]; then
		echo "${GUEST_ROOT:-/}"
	else
		"$VM/sysroot.sh" "$KERNEL_ARCH"
	fi
}
