#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: tool.sh checkpatch|promtool|nginx|dkms|kexec|drivers
#
# Prints the path of a tool that is better not installed, and first fetches it
# from Debian into the cache if need be. checkpatch comes only with the kernel's
# source, promtool and nginx with a service, the dkms package with kernel hooks,
# and kexec with a hook into reboots. drivers is the source of a few drivers and
# file systems.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/vm/common.sh"
# shellcheck source=tests/vm/debian.sh
. "$VM/debian.sh"

fetch_tool() {
	[ ! -e "$DIR/$FILE" ] || return 0
	rm -rf "$DIR.new"
	mkdir -p "$DIR.new"
	debian_select bookworm amd64
	case $1 in
	checkpatch)
		debian_kernel_source 6.1 "$DIR.new" --wildcards \
			'*/scripts/'{checkpatch.pl,spelling.txt} \
			'*/scripts/'{const_structs.checkpatch,kernel-doc}
		;;
	drivers)
		mkdir "$DIR.new/linux"
		debian_kernel_source 6.1 "$DIR.new/linux" --wildcards \
			'*/drivers/'{net/{dummy,ifb,veth}.c,block/loop.c} \
			'*/net/'{sched/sch_sfq.c,unix/diag.c,ipv4/tcp_diag.c} \
			'*/fs/'{binfmt_misc.c,internal.h,{fat,minix,overlayfs,configfs,fuse,autofs}'/*'}
		;;
	promtool) debian_unpack "$DIR.new" prometheus ;;
	nginx) debian_unpack "$DIR.new" nginx ;;
	kexec) debian_unpack_root "$DIR.new" kexec-tools ;;
	dkms)
		mkdir "$DIR.new/debs"
		(cd "$DIR.new/debs" && apt-get "${APT[@]}" download dkms lsb-release)
		;;
	esac
	mv -T "$DIR.new" "$DIR"
}

case ${1-} in
checkpatch) FILE=scripts/checkpatch.pl ;;
promtool) FILE=usr/bin/promtool ;;
nginx) FILE=usr/sbin/nginx ;;
dkms) FILE=debs ;;
kexec) FILE=sbin/kexec ;;
drivers) FILE=linux ;;
*) die "usage: tool.sh checkpatch|promtool|nginx|dkms|kexec|drivers" ;;
esac
DIR=$CACHE/tools/$1
locked "tool-$1" fetch_tool "$1" >&2
echo "$DIR/$FILE"
