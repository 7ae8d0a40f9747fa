# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools alone
# depends: version
#
# For each kind of memory, doctor names the holder, and killing it frees what was promised.
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

echo +memory >$CGROUPS/cgroup.subtree_control
echo 1000 >/proc/sys/fs/inotify/max_user_instances
echo 1000000 >/proc/sys/fs/inotify/max_user_watches
echo 1000000 >/proc/sys/fs/epoll/max_user_watches
declare -A EXPECTED

# plant NAME HOLDING COMMAND...: most of what it holds is to be of that kind.
plant() {
	progress "planting $1"
	start "$1" "${@:3}"
	EXPECTED[$1]=$2
}

while read -r kind count holding; do
	plant "$kind" "$holding" "$HOLD" "$kind" "$count"
done <<'END'
shared 32 shared_mappings
mapped 32 deleted_tmpfs_files
memfd 32 memfds
sysv_removed 32 sysv_segments
tmpfs 32 tmpfs
unix_stream 32 sockets
udp 32 sockets
netlink 32 sockets
idle_sockets 8 sockets
pipes 32 pipes
epoll 200 epoll_items
inotify 200 inotify_marks
timers 40 posix_timers
zombies 1500 zombies
threads 700 threads
descriptors 70 descriptors
io_uring 32 io_urings
pinned 64 pinned_pages
bpf 32 bpf_maps
mounts 16 mounts
END
plant sysv sysv_segments unshare -i "$HOLD" sysv 32
if [ -e /dev/dma_heap/system ] || modprobe -q system_heap; then
	plant dma_buf dma_bufs "$HOLD" dma_buf 32
else
	skip dma_buf "this kernel has no system heap"
fi
if kernel_has CONFIG_EXT4_FS; then
	mkdir disk && mkfs.ext4 -q -E lazy_itable_init=1 -O ^has_journal /dev/vda &&
		mount -o noinit_itable /dev/vda disk
	plant disk deleted_disk_files env -C disk "$HOLD" deleted 64
	start leased env -C disk "$HOLD" leased 1
else
	skip disk "this kernel has no ext4"
fi

progress doctor
examine 1
ask '.holders[] | select(.pid) | "\(.pid) \(.restart_bytes) \(.holdings | to_entries | max_by(.value.bytes).key)"' >promises
[ -z "${PIDS[leased]}" ] || check "a lease is not broken" kill -0 "${PIDS[leased]}"
check_eq "no sender is blamed" true \
	"$(ask '[.holders[] | select(.name == "sender").restart_bytes] | length == 3 and max < 2e6')"
for name in $(printf '%s\n' "${!EXPECTED[@]}" | sort); do
	read -r pid promised holding < <(grep "^${PIDS[$name]} " promises)
	check_eq "$name is held as ${EXPECTED[$name]}" "${EXPECTED[$name]}" "$holding"
	check_promise "$name" "$promised" kill -KILL "$pid"
done
