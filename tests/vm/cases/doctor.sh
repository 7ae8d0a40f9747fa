# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# gate: 6.1
# tags: host-tools alone
# depends: version
#
# doctor names who holds the memory, who gains it, and what no restart frees.
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

echo +memory >$CGROUPS/cgroup.subtree_control
check_six_containers

progress "growth"
for kind in netlink zombies timer memfd; do
	start $kind "$HOLD" $kind 1 drip
done
reader doctor -d 2
echo "$out" >"$OUT/growth.txt"
growing=$(sed -n '/ growing$/,/^$/p' <<<"$out")
check_match "a daemon that never reads its socket" \
	"netlink \\(pid ${PIDS[netlink]}\\) in /netlink: .* netlink socket:\\[[0-9]+\\]" "$growing"
check_match "a parent that never waits" \
	"zombies \\(pid ${PIDS[zombies]}\\) in /zombies: [0-9]+ zombies " "$growing"
check_match "a process whose threads make timers" \
	"timer \\(pid ${PIDS[timer]}\\) in /timer: [0-9]+ POSIX timers " "$growing"
check_match "a receiver that never closes" \
	"memfd \\(pid ${PIDS[memfd]}\\) in /memfd: [0-9]+ descriptors " "$growing"
check_no_match "and no sender or thread" 'sender|worker' "$growing"
check_match "the first line has one of them" '^Growing by .*: (netlink|memfd) \(pid' "${out%%$'\n'*}"
check_match "a name stays text" '/memfd:<b>\\x1b\[31m\\x0a\$\(x\) \(deleted\)' "$out"
stop_all

progress "several holders"
mkdir bpffs && mount -t bpf none bpffs
start family "$HOLD" anonymous 40 fork
start pod/a "$HOLD" shared 48 fork
mkdir $CGROUPS/pod/b
pgrep -P "${PIDS[pod/a]}" >$CGROUPS/pod/b/cgroup.procs
PIDS[pod/b]=
start segments "$HOLD" sysv 12
start pins env -C bpffs "$HOLD" bpf_pinned 14
start flight "$HOLD" in_flight 50
start files "$HOLD" descriptors 5
start spaces "$HOLD" namespaces 600
start pinner "$HOLD" pinned 40
start parent "$HOLD" zombies 150
mkdir -p $CGROUPS/jobs/{1..250}
examine 1
check_eq "what a fork shares is its cgroup's, and neither process's" "40 0" \
	"$(ask "[cgroup(\"/family\").holdings.anonymous.bytes, process(${PIDS[family]}).restart_bytes] |
		map(mib) | join(\" \")")"
check_eq "what two cgroups share is their parent's" "48 0 0" \
	"$(ask '[cgroup("/pod").holdings.shared_mappings.bytes, cgroup("/pod/a", "/pod/b").restart_bytes] |
		map(mib) | join(" ")')"
check_eq "no restart frees a segment of the host's, or a pinned map" "12 14 nothing 0 0" \
	"$(ask '[(host.holdings | (.sysv_segments.bytes, .bpf_maps.bytes | mib), .bpf_maps.freed_by),
		(cgroup("/segments", "/pins").restart_bytes | mib)] | join(" ")')"
check_eq "memfds in flight are shared memory that no file shows" true \
	"$(ask '.problems[] | select(.holding == "hidden_shmem").bytes | mib - 50 | fabs < 3')"
piles=$(ask '.problems[] | "\(.holder): \(.count) \(.holding)"')
for pile in 'in /files: 500[0-9] descriptors' 'in /spaces: 600 namespaces' 'in /parent: 150 zombies' \
	"in /pinner: $(((40 << 20) / PAGE)) pinned_pages" 'cgroup /jobs: 250 empty_cgroups'; do
	check_match "a pile is flagged: $pile" "$pile\$" "$piles"
done
echo 2 >/proc/sys/vm/drop_caches
reader doctor -d 1
echo "$out" >"$OUT/piles.txt"
check_match "the report says that memory is shared" \
	'cgroup /pod: 48 shared anonymous mappings.*, shared by shared \(pid [0-9]+\) and others$' "$out"
check_promise "/family" "$(ask 'cgroup("/family").restart_bytes')" stop family
stop_all

progress "its own footprint"
# Each new descriptor gives doctor one more inode of /proc to look up.
start files "$HOLD" descriptors 1 drip
examine 2
check_eq "descriptors grow, and /proc's inodes are not reported" "descriptors false" \
	"$(ask '"\(.growing[0].holding) \(any(.growing[]; .name == "proc_inode_cache"))"')"
stop_all

progress "what cannot be read"
start db "$HOLD" anonymous 64
start own setpriv --reuid 65534 "$HOLD" shared 16
(while :; do /bin/true; done) &
setpriv --reuid 65534 "$MEMALLOC" doctor -d 1 --format json >report.json
check_eq "without root, it tells what it can and counts the rest" "0 64 16 true" \
	"$? $(ask "[(process(${PIDS[db]}, ${PIDS[own]}).restart_bytes / 1048576 | floor), .processes.denied > 0] |
		map(tostring) | join(\" \")")"
kill $!
start locked "$HOLD" locked_pipe 1
start later "$HOLD" pipes 9
out=$("$MEMALLOC" doctor -d 1 --format json) && echo "$out" >report.json
check_eq "a process that stalls it is counted, and the next is read" "1 9" \
	"$(ask '"\(.processes.stalled) \(cgroup("/later").restart_bytes | mib)"')"
stop_all

if ! kernel_has CONFIG_FUSE_FS; then
	skip "a stalled file system" "this kernel has no FUSE"
	exit 0
fi
modprobe fuse
: >served
"$PROGRAMS/fuse_file" serve "$HOLD" served &
server=$!
wait_until test -s served
start client ./served anonymous 9 9<served
kill -STOP $server
examine 1
check_eq "a stalled file system is not even asked" "0 9" \
	"$(ask '"\(.processes.stalled) \(cgroup("/client").restart_bytes | mib)"')"
kill -CONT $server
stop_all
umount served
