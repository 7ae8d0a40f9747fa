# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: version
# limit: 400
#
# A scan calls nothing lost on a healthy host that is hard at work.
# shellcheck source=tests/vm/helpers/scan.sh
. "$SRC/tests/vm/helpers/scan.sh"
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"

FILES_EACH=$(by_length 2000 30000 60000)

firewall() {
	unshare -n sh -c 'ip link add one type veth peer two && nft -f rules'
}

echo +memory >"$CGROUPS/cgroup.subtree_control"
modprobe -a ext4 xfs btrfs overlay veth nf_tables zram loop
cat >rules <<END
table inet trial {
	set blocked { type ipv4_addr; elements = { $(echo 10.0.0.{1..200},) 10.1.0.0 } }
	chain input { type filter hook input priority 0; ip saddr @blocked counter drop; }
}
END

# The tracking begins first, so that the file systems' own objects are scanned too.
load_memalloc max_memory=512M
echo 1G >/sys/block/zram0/disksize
mkdir xfs btrfs
ext4
mkfs.xfs -qf /dev/vdb && mount /dev/vdb xfs
mkfs.btrfs -qf /dev/zram0 >/dev/null && mount /dev/zram0 btrfs
check_eq "three file systems are mounted" 3 "$(grep -c "$PWD/" /proc/mounts)"
mkdir disk/image && seq 999 >disk/image/file
nft -f rules
for folder in disk xfs btrfs; do
	progress "filling $folder"
	mkdir "$folder/many"
	seq -f "$folder/many/%.0f" "$FILES_EACH" | xargs touch
done
for folder in disk xfs btrfs; do
	stress "$folder" --dir 1 --dir-dirs 64 --hdd 1 --hdd-bytes 4M
done
stress disk --io-uring 1 --sock 1 --fork 1 --mmap 1 --mmap-bytes 8M --epoll 1 --pthread 1 --pthread-max 8
every 1 overlay_container
every 1 container
every 1 firewall

for ((round = 0; round < $(by_length 1 3 8); round++)); do
	scan leaks -d 3 --settle 0 -t 5
	check_match "scan $round ends" '^Scanned for [0-9]{5,} objects' "$out"
	check_nothing_is_lost "and calls nothing lost"
done
end_loads
umount xfs btrfs
