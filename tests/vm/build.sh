#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: build.sh KERNEL [modules|reader|programs|tracker|release|bench|kexec]...
#
# Builds what a guest of that kernel runs, outside the checkout: by default, the
# first three. "tracker" is the module without its optional parts, and "release"
# is both halves of the last release. Prints the folder that holds the modules.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/common.sh"

# kbuild writes beside its sources, so each kernel gets a copy of them. Files
# are compared by content: a git operation alone rebuilds nothing.
mirror_sources() {
	mkdir -p "$1"
	rsync -rlc --delete --exclude='.*' --exclude='*.'{o,ko,mod,mod.c} \
		--exclude={modules.order,Module.symvers,/module/compat/generated} \
		--exclude=/tests/kunit/tested \
		--include={/Kbuild,/tests/,/tests/fixtures/} \
		--include=/{module,include,tests/kunit,tests/fixtures/modules}'/***' \
		--exclude='*' "$SRC/" "$1/"
}

# Even a kbuild run with nothing to do takes seconds. Debug information slows
# the build, so only the fixture that needs it asks for it.
kbuild_if_changed() {
	local tree=$1 strict=-Werror

	shift
	# The headers of old kernels give warnings of their own.
	[ "$KERNEL_PACKAGE" != tree ] || strict=
	if [ -e "$tree/.built" ] && [ -z "$(find "$tree" "$KERNEL_DIR/config" \
		-newer "$tree/.built" -print -quit)" ]; then
		return 0
	fi
	"$VM/kbuild.sh" "$KERNEL" "$tree" W=1 "KCFLAGS=$strict -g0" "$@"
	touch "$tree/.built"
}

build_modules() {
	mirror_sources "$WORK/$KERNEL"
	kbuild_if_changed "$WORK/$KERNEL" MEMALLOC_TESTS=1
}

build_tracker() {
	mirror_sources "$WORK/tracker-$KERNEL"
	kbuild_if_changed "$WORK/tracker-$KERNEL" MEMALLOC_{HEAP,PEAK,IO}=n
}

build_release() {
	local tree=$RELEASE_DIR/$KERNEL

	has_release || return 0
	unpack_release "$tree"
	[ -e "$tree/.built" ] ||
		make -s -j "${JOBS:-$(nproc)}" -C "$tree/userspace" CFLAGS=-O0
	kbuild_if_changed "$tree"
}

build_bench() {
	local tree=$WORK/bench-module-$KERNEL

	mkdir -p "$tree"
	rsync -rc "$SRC/tests/bench/module/" "$tree/"
	kbuild_if_changed "$tree"
	make_userland tests/bench bench
}

# make_userland DIR OUTPUT: run DIR's Makefile for the guest's architecture.
make_userland() {
	local out=$WORK/$2-$KERNEL_ARCH triplet=aarch64-linux-gnu root flags
	local tools=()

	[ -e "$SRC/$1/Makefile" ] || return 0
	if [ "$KERNEL_ARCH" != amd64 ]; then
		root=$(userland)
		flags="--sysroot=$root -L$root/usr/lib/$triplet"
		tools=("CC=$triplet-gcc $flags" "CXX=$triplet-g++ $flags"
			"PKG_CONFIG=env PKG_CONFIG_SYSROOT_DIR=$root \
PKG_CONFIG_LIBDIR=$root/usr/lib/$triplet/pkgconfig pkg-config")
	fi
	mkdir -p "$out"
	make -s -j "${JOBS:-$(nproc)}" -C "$SRC/$1" "O=$out" "${tools[@]}"
}

[ $# -ge 1 ] || die "usage: build.sh KERNEL [modules|reader|programs|tracker|release|bench|kexec]..."
select_kernel "$1"
shift
[ $# -gt 0 ] || set -- modules reader programs
"$VM/kernel.sh" "$KERNEL" >/dev/null
unset MAKEFLAGS MAKELEVEL MFLAGS
# A guest that is running has a time limit, and a build has none.
renice -n 5 $$ >/dev/null 2>&1 || true

for part; do
	lock=build-${WORK##*/}-$part
	case $part in
	modules) locked "$lock-$KERNEL" build_modules ;;
	reader) locked "$lock" make_userland userspace reader ;;
	programs) locked "$lock" make_userland tests/fixtures/programs programs ;;
	tracker) locked "$lock-$KERNEL" build_tracker ;;
	release) locked "release-$KERNEL" build_release ;;
	bench) locked "$lock" build_bench ;;
	kexec) "$SRC/tests/tool.sh" kexec >/dev/null ;;
	*) die "cannot build '$part'" ;;
	esac >&2
done
echo "$WORK/$KERNEL"
