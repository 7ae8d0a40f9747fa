#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: kernel.sh KERNEL...
#        kernel.sh --tree NAME DIR [CROSS_COMPILE]
#
# Puts each kernel into the cache, unless it is there, and prints its folder:
#   vmlinuz, config, release   the kernel, its configuration and its uname -r
#   build/                     what modules are built against
#   root/lib/modules/          its own modules, if it is a stock kernel
#   toolchain/                 a root to build in, if the host's is too old
#
# --tree gives a name to a kernel that has been built in DIR, and to the prefix of
# the tools that built it.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/vm/debian.sh
. "$VM/debian.sh"

# The build tools of trixie's kernels need its C library and its compiler.
fetch_toolchain() {
	local dir=$CACHE/toolchains/$1 compiler=gcc

	[ ! -e "$dir/ready-$KERNEL_ARCH" ] || return 0
	[ "$KERNEL_ARCH" = amd64 ] || compiler=gcc-aarch64-linux-gnu
	debian_select "$1" amd64
	debian_unpack_root "$dir" "$compiler" make libelf1t64 libdw1t64 \
		libssl3t64 kmod bash dash coreutils diffutils findutils \
		grep sed mawk
	ln -sf mawk "$dir/usr/bin/awk"
	touch "$dir/ready-$KERNEL_ARCH"
}

unpack_stock_packages() {
	local release=$1 parts

	parts=$(debian_depends "linux-image-$release" "linux-headers-$release")
	# shellcheck disable=SC2046 # one word a package
	debian_unpack root "linux-image-$release" "linux-headers-$release" \
		$(grep -E '^linux-(headers|binary|modules|base)-' <<<"$parts")
	# kbuild's programs run on the host, whatever the kernel is for.
	debian_select "$KERNEL_SUITE" amd64
	debian_unpack root "$(grep '^linux-kbuild-' <<<"$parts")"
}

fetch_stock_kernel() {
	local release

	release=$(debian_depends "$KERNEL_PACKAGE" | sed -n 's/^linux-image-//p')
	[ "$release" ] || die "$KERNEL_SUITE has no $KERNEL_PACKAGE"
	mkdir -p root/usr/lib
	ln -s usr/lib root/lib
	unpack_stock_packages "$release"
	ln -s "$(find root -type f \( -name "vmlinuz-$release" -o -name vmlinuz \) \
		-print -quit)" vmlinuz
	ln -s "root/usr/src/linux-headers-$release" build
	sed -i "s#/usr/src#$PWD/root/usr/src#" build/Makefile
	depmod -b root "$release"
	echo "$release" >release
	if [ "$KERNEL_SUITE" = trixie-backports ]; then
		locked toolchain fetch_toolchain trixie
		ln -s ../../toolchains/trixie toolchain
	fi
}

# Of two lines for one option, the later holds.
wanted_options() {
	local layers=(base "$KERNEL")

	[ "$KERNEL_VARIES" != distribution ] || layers=(base distribution "$KERNEL")
	(cd "$VM/configs" && grep -h '^CONFIG_\|^# CONFIG_' "${layers[@]/%/.config}") |
		tac | awk -F '[ =]' '!seen[$1 == "#" ? $2 : $1]++' | tac
}

# Kconfig drops an option whose dependencies are unmet, and says nothing.
verify_options() {
	local option

	while read -r option; do
		case $option in
		CONFIG_*) grep -qx "$option" build/.config ;;
		*) ! grep -q "^$(cut -d ' ' -f 2 <<<"$option")=" build/.config ;;
		esac || die "$KERNEL: Kconfig did not keep '$option'"
	done < <(wanted_options)
}

build_kernel() {
	local image=x86/boot/bzImage

	if [ "$KERNEL_ARCH" = arm64 ]; then
		image=arm64/boot/Image
		export ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-
	fi
	echo "Building the $KERNEL kernel, once. This takes many minutes."
	debian_kernel_source "${KERNEL_PACKAGE#linux-source-}" build \
		--exclude='*/drivers/gpu/drm/amd/include'
	wanted_options >options
	make -s -C build tinyconfig >/dev/null
	(cd build && scripts/kconfig/merge_config.sh -m .config ../options) \
		>/dev/null
	make -s -C build olddefconfig
	verify_options
	nice make -s -C build -j "${JOBS:-$(nproc)}" "${image##*/}" modules
	ln -s "build/arch/$image" vmlinuz
	cp build/include/config/kernel.release release
}

is_cached() {
	[ -e "$KERNEL_DIR/config" ] || return 1
	[[ $KERNEL_PACKAGE == linux-source-* ]] || return 0
	wanted_options | cmp -s - "$KERNEL_DIR/options"
}

provide_kernel() {
	! is_cached || return 0
	echo "Fetching $KERNEL_PACKAGE from Debian $KERNEL_SUITE into $KERNEL_DIR"
	rm -rf "$KERNEL_DIR"
	mkdir -p "$KERNEL_DIR"
	cd "$KERNEL_DIR"
	debian_select "$KERNEL_SUITE" "$KERNEL_ARCH"
	case $KERNEL_PACKAGE in
	linux-source-*) build_kernel ;;
	*) fetch_stock_kernel ;;
	esac
	# Last, as it marks the folder complete.
	cp build/.config config
}

take_tree() {
	local name=$1 tree arch=amd64 image=x86/boot/bzImage

	! kernel_names | grep -qxF "$name" || die "$name is a kernel of the matrix"
	[[ $name =~ ^[a-z0-9][a-z0-9.-]*$ ]] || die "'$name' is no name for a kernel"
	tree=$(realpath "$2")
	! grep -qsx CONFIG_ARM64=y "$tree/.config" || arch=arm64 image=arm64/boot/Image
	[ -e "$tree/arch/$image" ] || die "$tree has no arch/$image"
	[ -e "$tree/Module.symvers" ] || die "$tree has no Module.symvers: make modules"
	grep -qxE 'CONFIG_(9P|VIRTIO)_FS=y' "$tree/.config" ||
		die "$tree has neither 9p nor virtiofs built in"
	rm -rf "${CACHE:?}/kernels/$name"
	mkdir -p "$CACHE/kernels/$name"
	cd "$CACHE/kernels/$name"
	ln -s "$tree" build
	cp "$tree/arch/$image" vmlinuz
	cp "$tree/include/config/kernel.release" release
	[ -z "${3-}" ] || echo "$3" >cross
	echo "$name $arch none tree version" >row
	cp build/.config config
}

if [ "${1-}" = --tree ]; then
	[ $# -ge 3 ] || die "usage: kernel.sh --tree NAME DIR [CROSS_COMPILE]"
	(take_tree "${@:2}")
	set -- "$2"
fi
[ $# -gt 0 ] || die "name a kernel: $(kernel_names | xargs)"
# A calling make's variables must not reach the kernel's.
unset MAKEFLAGS MAKELEVEL MFLAGS
for name; do
	select_kernel "$name"
	locked "kernel-$KERNEL" provide_kernel >&2
	echo "$KERNEL_DIR"
done
