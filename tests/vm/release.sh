#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: release.sh KERNEL
#
# Builds the last release from git's history, outside the checkout, and prints
# the paths of its module and its reader. The status is 77 if the history does
# not reach back to it.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/common.sh"

RELEASE_COMMIT=12d9499
SOURCE=$CACHE/releases/$RELEASE_COMMIT/source

unpack_release() {
	[ ! -d "$SOURCE" ] || return 0
	mkdir -p "$SOURCE.new"
	git -C "$SRC" archive $RELEASE_COMMIT | tar -x -C "$SOURCE.new"
	mv "$SOURCE.new" "$SOURCE"
}

select_kernel "${1:?name a kernel}"
git -C "$SRC" cat-file -e $RELEASE_COMMIT 2>/dev/null || exit 77
locked "release-$RELEASE_COMMIT" unpack_release
build=$("$SOURCE/tests/vm/build.sh" "$KERNEL" modules reader)
echo "$build/memalloc.ko"
echo "${build%/*}/reader-$KERNEL_ARCH/memalloc"
