# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone host-tools
# depends: version
# limit: 1800
#
# The kernel's own drivers and file systems raise no false alarm.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

DRIVERS=(dummy veth tun bonding loop brd nbd fuse bridge macvlan vxlan sch_sfq ifb vrf
	binfmt_misc zram nf_tables ipip 8021q dm_mod configfs team uinput wireguard)
FILE_SYSTEMS=("ext4 mkfs.ext4 -qF" "ext2 mkfs.ext2 -qF" "minix mkfs.minix -3"
	"vfat busybox mkdosfs" "tmpfs true" "ramfs true")

# check_no_alarm NAME COMMAND
check_no_alarm() {
	progress "$1"
	reader check -t 3 -- sh -ec "$2"
	check_status "$1 is clean" 0
}

load_memalloc start=0
mkdir mounted
for driver in "${DRIVERS[@]:0:$(by_length 3 24 24)}"; do
	if [ -e "/sys/module/$driver" ] || ! modprobe -q "$driver" || ! rmmod "$driver"; then
		skip "$driver" "it is not a module that this guest can unload"
		continue
	fi
	check_no_alarm "loading $driver" "modprobe $driver; rmmod $driver"
done
for line in "${FILE_SYSTEMS[@]:0:$(by_length 1 6 6)}"; do
	read -r type mkfs <<<"$line"
	modprobe -qa "fs-$type" nls_cp437 nls_ascii
	if ! $mkfs /dev/vda >/dev/null || ! mount -t "$type" /dev/vda mounted; then
		skip "$type" "this guest cannot make and mount it"
		continue
	fi
	umount mounted
	check_no_alarm "mounting $type" \
		"mount -t $type /dev/vda mounted; seq 9999 >mounted/file; umount mounted"
done
