# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools alone
# depends: version
# limit: 300
#
# For each kind of memory, --by holder names the holder, and its end frees that much.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

echo 1000 >/proc/sys/fs/inotify/max_user_instances
echo 1000000 >/proc/sys/fs/inotify/max_user_watches
echo 1000000 >/proc/sys/fs/epoll/max_user_watches
# Newer kernels leave a closed socket's packets to their sender's CPU, until it gets more.
[ ! -e /proc/sys/net/core/skb_defer_max ] || echo 0 >/proc/sys/net/core/skb_defer_max

by_holder() {
	progress "$1"
	"$MEMALLOC" leaks -d 1 --settle 0 --by holder --format json >report.json
	cp report.json "$OUT/$CASE-$1.json"
}

# held_by REGEX: the bytes of the holders that match.
held_by() {
	jq --arg name "$1" '[.holders[] | select(.name | test($name)).bytes] | add // 0' report.json
}

tracked_bytes() {
	awk '$1 == "outstanding_bytes:" { print $2 }' /proc/memalloc/status
}

has_freed() {
	(($1 - $(tracked_bytes) >= $2))
}

# check_freed NAME REGEX COMMAND...: the command frees what the holder was said to have.
check_freed() {
	local promised before freed

	promised=$(held_by "$2") before=$(tracked_bytes)
	"${@:3}"
	wait_until has_freed "$before" $((promised * 97 / 100))
	sleep 0.3
	freed=$((before - $(tracked_bytes)))
	check "$1: $((promised / 1024)) KiB promised, $((freed / 1024)) KiB freed" \
		test $((promised > 2 << 20 && freed * 10 >= promised * 9 && freed * 10 <= promised * 11)) = 1
}

# check_kinds KIND:COUNT...: they are held side by side, and ended one by one.
check_kinds() {
	local kind

	echo reset >/proc/memalloc/control
	for kind; do
		start "${kind%:*}" "$HOLD" "${kind%:*}" "${kind#*:}"
	done
	by_holder "${1%:*}"
	for kind in "${@%:*}"; do
		check_freed "$kind" "^(tmpfs at .* mounted for )?$kind \\(pid ${PIDS[$kind]}\\)" stop "$kind"
	done
	stop_all
}

load_memalloc
check_kinds unix_stream:8 udp:8 tcp:8 netlink:8 pipes:8
check_kinds shared:8 mapped:8 memfd:16 in_flight:8 sysv_removed:8 tmpfs:8
check_kinds epoll:40 inotify:40 timers:10 descriptors:20
check_kinds idle_sockets:2 io_uring:8 bpf:8
check_kinds zombies:500

echo reset >/proc/memalloc/control
start family "$HOLD" pipes 8 fork
mkdir scratch && mount -t tmpfs none scratch && head -c 8M /dev/zero >scratch/file
mkdir $CGROUPS/jobs $CGROUPS/jobs/{1..300}
by_holder others
check "what two hold is of both" \
	test "$(held_by '^shared by pipes \(pid [0-9]+\) in /family and pipes ')" -gt $((7 << 20))
check "cgroups are of the one above them" test "$(held_by '^the cgroups in /jobs$')" -gt $((1 << 20))
check_freed "a file is its file system's" "^tmpfs at $PWD/scratch$" umount scratch
rmdir $CGROUPS/jobs/*/ $CGROUPS/jobs
stop_all
