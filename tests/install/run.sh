#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: run.sh [deb|rpm|source|dkms|prebuilt|portable]...
#
# Installs memalloc each way in a chroot, boots a guest on that root to get a
# report, and removes it again. The chroot is the host's root under an overlay
# in memory, with a cached kernel added, so the host is left as it was.
set -uo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

# step NAME COMMAND...: a TAP line, with the command's output if it fails.
step() {
	if "${@:2}" >"$SCRATCH/log" 2>&1; then
		echo "ok - $WAY: $1"
	else
		echo "not ok - $WAY: $1"
		tail -n 40 "$SCRATCH/log" | sed 's/^/# /'
		touch "$SCRATCH/failed"
		return 1
	fi
}

# The ways build the same module six times, so they share ccache's results.
inside() {
	chroot "$ROOT" env -i PATH=/usr/lib/ccache:/usr/local/sbin:/usr/sbin:/usr/bin \
		HOME=/root CCACHE_DIR="$CACHE/ccache" DEBIAN_FRONTEND=noninteractive \
		bash -ec "$1"
}

make_root() {
	local modules=$ROOT/usr/lib/modules layers=$SCRATCH/layers dir

	mount -t tmpfs layers "$layers" && mkdir "$layers"/{upper,work} &&
		mount -t overlay root -o "lowerdir=/,upperdir=$layers/upper" \
			-o "workdir=$layers/work" "$ROOT" || return
	for dir in /dev /proc "$KERNEL_DIR" "$PACKAGES" "$CACHE/ccache"; do
		mkdir -p "$dir" "$ROOT$dir"
		mount --rbind "$dir" "$ROOT$dir" || return
	done
	rm -rf "$modules"
	mkdir -p "$modules/$RELEASE" "$ROOT/etc/dkms/framework.conf.d"
	cp "$KERNEL_DIR/root/lib/modules/$RELEASE"/modules.* "$modules/$RELEASE"
	ln -s "$KERNEL_DIR/build" "$modules/$RELEASE/build"
	cp -r "$DKMS_PACKAGES" "$ROOT/tmp/dkms"
	# Otherwise the package builds only for the running kernel, the host's.
	echo autoinstall_all_kernels=y >"$ROOT/etc/dkms/framework.conf.d/all.conf"
	inside "dpkg -i /tmp/dkms/*.deb"
}

clone_project() {
	step "the project clones" git clone "file://$SRC" "$ROOT/tmp/clone"
}

use_in_guest() {
	GUEST_ROOT=$ROOT GUEST_ENV=INSTALLED_IN INSTALLED_IN=$1 \
		"$VM/run.sh" --no-build "$KERNEL" "$SRC/tests/install/guest.sh"
}

dkms_has_installed() {
	inside "dkms status | grep -x 'memalloc/.*, $RELEASE, x86_64: installed'"
}

# skips_kernel RELEASE [OPTION]: the hook that a kernel's package runs succeeds,
# and builds nothing, for a kernel of that release without that option.
skips_kernel() {
	inside "mkdir -p /lib/modules/$1/build/include
		grep -vx '${2-}=y' '$KERNEL_DIR/config' >/lib/modules/$1/build/.config
		/etc/kernel/postinst.d/dkms $1
		test -z \"\$(dkms status -k $1 | grep 'built\|installed')\"
		rm -r /lib/modules/$1"
}

rebuilds_for_new_kernel() {
	inside "dkms unbuild \$(dkms status | cut -d , -f 1) -k $RELEASE" &&
		! dkms_has_installed &&
		inside "/etc/kernel/postinst.d/dkms $RELEASE" && dkms_has_installed
}

# An overlay's upper layer holds all that was ever added.
leaves_no_file() {
	! find "$SCRATCH"/layers/upper/{usr,etc,var/lib/dkms} \
		-ipath '*memalloc*' -type f -printf '%P\n' | grep -i memalloc
}

starts_nothing() {
	! find "$SCRATCH"/layers/upper/{etc,usr/lib} -name '*memalloc*' |
		grep -E '\.wants/|modules-load\.d'
}

# try_package INSTALL REMOVE
try_package() {
	step "the packages build" "$SRC/packaging/build.sh" "$WAY" "$PACKAGES" &&
		step "they install" inside "$1" || return
	step "DKMS has built and installed the module" dkms_has_installed
	step "nothing is set to start at boot" starts_nothing
	step "an old kernel is skipped" skips_kernel 4.9.0-1-amd64
	step "so is one whose headers do not build it" skips_kernel 7.10.0-1-amd64
	step "a kernel without tracepoints is skipped" \
		skips_kernel 6.2.0-1-amd64 CONFIG_TRACEPOINTS
	[ "$WAY" != deb ] ||
		step "a kernel's upgrade builds it" rebuilds_for_new_kernel
	step "a guest gets a report" use_in_guest /usr
	step "they are removed" inside "$2"
}

try_deb() {
	try_package "dpkg -i '$PACKAGES'/memalloc{,-dkms}_*.deb" \
		"dpkg --purge memalloc memalloc-dkms"
}

try_rpm() {
	try_package "rpm -i --nodeps '$PACKAGES'/*.{x86_64,noarch}.rpm" \
		"rpm -e --nodeps memalloc memalloc-dkms"
	step "the source RPM knows its version" inside "cd /tmp &&
		rpm2cpio '$PACKAGES'/*.src.rpm | busybox cpio -i memalloc.spec &&
		rpmspec -q --srpm --qf '%{version}' memalloc.spec | grep -Ex '[0-9.]+'"
}

# portable_needs REGEX ALLOWED: of what the reader asks for, all that matches is allowed.
portable_needs() {
	local found

	found=$(objdump -p "$PACKAGES/memalloc" | grep -oE "$1") && ! grep -vxE "$2" <<<"$found"
}

use_portable_in_guest() {
	GUEST_ENV=READER READER=$PACKAGES/memalloc "$VM/run.sh" "$KERNEL" "$SRC/tests/install/portable.sh"
}

try_portable() {
	step "make portable builds it" "$SRC/packaging/portable.sh" "$PACKAGES" || return
	step "it needs only the C library" portable_needs 'NEEDED.*' 'NEEDED +(lib(c|m|dl|pthread)|ld-.*)\.so.*'
	step "of version 2.28" portable_needs 'GLIBC_.*' 'GLIBC_2\.(1?[0-9]|2[0-8])(\..*)?'
	step "a guest gets reports" use_portable_in_guest
}

try_source() {
	local make="make -C /tmp/clone KDIR=/lib/modules/$RELEASE/build"

	clone_project &&
		step "make builds it" inside "$make -j $(nproc)" &&
		step "make install installs it" inside "$make install" || return
	step "a guest gets a report" use_in_guest /usr/local
	step "make uninstall removes it" inside "$make uninstall"
	step "make clean leaves a clean clone" inside "$make clean
		test -z \"\$(git -C /tmp/clone status -s --ignored | tee /dev/stderr)\""
}

try_dkms() {
	local make="make -C /tmp/clone" name

	name=memalloc/$(sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' "$SRC/dkms.conf")
	clone_project &&
		step "its source installs" \
			inside "$make -j $(nproc) install-dkms install-reader" &&
		step "DKMS installs the tracker alone" inside "
			echo 'MAKE[0]+=\" MEMALLOC_HEAP=n MEMALLOC_PEAK=n MEMALLOC_IO=n\"' \
				>/etc/dkms/memalloc.conf
			dkms install $name -k $RELEASE
			rm /etc/dkms/memalloc.conf" || return
	step "DKMS has built and installed the module" dkms_has_installed
	step "it has no other part" inside "nm \$(modinfo -k $RELEASE -n memalloc) |
		grep -Eo 'memalloc_(top|heap|peak|io)_file' | xargs | grep -x memalloc_top_file"
	step "it is removed" inside "dkms remove $name --all; rm -r /usr/src/memalloc-*
		$make uninstall KDIR=/lib/modules/$RELEASE/build"
}

try_prebuilt() {
	local headers=/lib/modules/$RELEASE/build

	clone_project &&
		step "a module is built, signed and staged" inside "cd /tmp/clone
			openssl req -new -x509 -nodes -newkey rsa:3072 -days 3650 \
				-subj /CN=memalloc/ -keyout signing.key -outform DER -out signing.der
			make -j $(nproc) module KDIR=$headers
			strip --strip-debug memalloc.ko
			$headers/scripts/sign-file sha256 signing.key signing.der memalloc.ko
			make install-module KDIR=$headers DESTDIR=stage" || return
	step "it keeps its signature" inside "modinfo -F signer \
		/tmp/clone/stage/lib/modules/$RELEASE/extra/memalloc.ko | grep -x memalloc"
}

# Runs in a mount namespace of its own, whose end takes the overlay with it.
try_in_namespace() {
	WAY=$1 SCRATCH=$2 ROOT=$2/root PACKAGES=$2/packages
	mkdir "$ROOT" "$PACKAGES" "$SCRATCH/layers"
	select_kernel 6.1
	"$VM/kernel.sh" "$KERNEL" >/dev/null || return
	RELEASE=$(<"$KERNEL_DIR/release")
	DKMS_PACKAGES=$("$SRC/tests/tool.sh" dkms) || return
	step "a root with DKMS is set up" make_root || return
	"try_$WAY" && step "no file is left" leaves_no_file
	[ ! -e "$SCRATCH/failed" ]
}

if [ "${1-}" = --inside ]; then
	try_in_namespace "$2" "$3"
	exit
fi
[ $# -gt 0 ] || set -- deb rpm source dkms prebuilt portable
status=0
for way; do
	[[ $way =~ ^(deb|rpm|source|dkms|prebuilt|portable)$ ]] ||
		die "usage: run.sh [deb|rpm|source|dkms|prebuilt|portable]..."
	if [ "$EUID" != 0 ]; then
		echo "ok - $way # SKIP an overlay of the root needs root"
		continue
	fi
	mkdir -p "$WORK"
	scratch=$(mktemp -d "$WORK/install.XXXXXX")
	unshare --mount "$0" --inside "$way" "$scratch" || status=1
	rm -rf --one-file-system "$scratch"
done
exit "$status"
