#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: portable.sh DIR
#
# Builds DIR/memalloc, a reader for x86-64 that can be copied to any supported
# host. It is compiled in a root of Debian 11, for that C library's sake, and has
# the other libraries linked in. That needs root or user namespaces. Beside it
# is the library that it preloads into programs, if it finds that there.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../tests/vm/common.sh"
# shellcheck source=tests/vm/debian.sh
. "$VM/debian.sh"

ROOT=$CACHE/toolchains/portable
PACKAGES="gcc make pkg-config dash coreutils libc6-dev libarchive-dev
	libbpf-dev libcapstone-dev libdw-dev libelf-dev libjson-c-dev libkmod-dev
	libiberty-dev libsqlite3-dev zlib1g-dev libbz2-dev liblzma-dev liblz4-dev libzstd-dev
	libacl1-dev nettle-dev libxml2-dev"

fetch_root() {
	[ "$(cat "$ROOT/packages" 2>/dev/null)" != "$PACKAGES" ] || return 0
	debian_select bullseye amd64
	# shellcheck disable=SC2086 # one word a package
	debian_unpack_root "$ROOT" $PACKAGES
	mkdir -p "$ROOT"/{src,out,tmp,dev}
	echo "$PACKAGES" >"$ROOT/packages"
}

build_in_root() {
	mount --rbind /dev "$ROOT/dev"
	mount --bind "$SRC" "$ROOT/src"
	mount --bind "$OBJECTS" "$ROOT/out"
	chroot "$ROOT" env -i PATH=/usr/bin make -s -j "${JOBS:-$(nproc)}" \
		-C /src/userspace O=/out CC=gcc CFLAGS=-O2 PORTABLE=1
}

[ $# = 1 ] || die "usage: portable.sh DIR"
OBJECTS=$WORK/reader-portable
mkdir -p "$OBJECTS"
locked portable fetch_root
unshare=(unshare --mount)
[ "$EUID" = 0 ] || unshare+=(--map-root-user)
export -f build_in_root
export ROOT SRC OBJECTS
"${unshare[@]}" bash -ec build_in_root
# Asked to strip, Debian 11's linker breaks the call of a function that has versions by CPU.
install -D -s -v -t "$1" "$OBJECTS"/{memalloc,libmemalloc_heap.so}
