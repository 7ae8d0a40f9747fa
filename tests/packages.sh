#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: packages.sh GROUP...
#
# Installs the Debian packages of these groups that the machine lacks, and says
# which. None of them is a kernel, hooks into one, or starts a service.
set -euo pipefail

declare -A PACKAGES
PACKAGES[reader]="gcc libc6-dev make pkg-config
	libarchive-dev libbpf-dev libcapstone-dev libdw-dev libelf-dev libiberty-dev
	libjson-c-dev libkdumpfile-dev libkmod-dev libsqlite3-dev zlib1g-dev"
PACKAGES[guest]="binutils busybox-static cpio debian-archive-keyring g++ kmod mount
	qemu-system-x86 rsync xz-utils"
PACKAGES[test]="linux-perf bc bison flex libssl-dev openssl pahole
	clang-format clang-tidy codespell git mandoc perl shellcheck sparse
	golang-go jq libcmocka-dev procps python3 sqlite3 strace stress-ng
	libjemalloc2 libmimalloc2.0 libtcmalloc-minimal4 musl-tools redis-tools valgrind
	btrfs-progs ca-certificates ccache e2fsprogs iproute2 nftables xfsprogs zstd
	makedumpfile"
PACKAGES[web]="nodejs npm"
PACKAGES[browser]="chromium firefox-esr fonts-dejavu-core"
PACKAGES[arm64]="g++-aarch64-linux-gnu gcc-aarch64-linux-gnu
	libc6-dev-arm64-cross qemu-system-arm"
PACKAGES[bench]="bpfcc-tools crash heaptrack libjemalloc2 lsof procps python3-drgn smem
	sqlite3 time valgrind"
PACKAGES[deb]="build-essential debhelper dh-dkms git patch"
PACKAGES[rpm]="git rpm"
# The upgrade test's guest has it for process 1.
PACKAGES[upgrade]="systemd"

is_present() {
	case $1 in
	# Often installed from elsewhere, in a form that conflicts with Debian's.
	nodejs) command -v node >/dev/null ;;
	npm) command -v npm >/dev/null ;;
	*) [[ $(dpkg-query -Wf '${db:Status-Status}' "$1" 2>&1) == installed* ]] ;;
	esac
}

wanted=() missing=()
for group; do
	# shellcheck disable=SC2206 # one word a package
	wanted+=(${PACKAGES[$group]:?no such group})
done
if ! command -v apt-get >/dev/null; then
	echo "This is not Debian. Install the equivalents of: ${wanted[*]}" >&2
	exit 0
fi
for package in "${wanted[@]}"; do
	is_present "$package" || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

echo "Installing the Debian packages that are missing: ${missing[*]}"
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
[ "$EUID" = 0 ] || apt=(sudo "${apt[@]}")
# One unreachable source need not be Debian's; the install will tell.
"${apt[@]}" update || true
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
