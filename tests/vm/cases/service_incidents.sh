# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version
# mem: 512M
#
# The service names what grows on tmpfs, and tells of OOM kills and of a crash.
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

expect_log '[Oo]ut of memory: Killed process [0-9]+ \((anonymous|busybox)\)|Call [Tt]race:'
expect_log 'page allocation failure: order:0'

has_metric() {
	grep -Eqs "^memalloc_$1$" state/memalloc.prom
}

# has_reported REGEX
has_reported() {
	"$MEMALLOC" report state >report.txt && grep -Eq "$1" report.txt
}

# keep NAME: the report and the folder stay with the logs.
keep() {
	cp report.txt "$OUT/$1.txt"
	cp -r state "$OUT/$1"
}

echo +memory >$CGROUPS/cgroup.subtree_control
mkdir spool $CGROUPS/{writer,small}
mount -t tmpfs none spool
# While reclaim can evict a running program, the guest may thrash instead of killing.
cp /bin/busybox .
"$MEMALLOC" service --folder state -i 1 2>log &
service=$!
wait_until test -s state/memalloc.prom

(
	echo 0 >$CGROUPS/writer/cgroup.procs
	exec ./busybox sh -c 'while :; do printf %262144s; sleep 0.2; done' >spool/file
) &
writer=$!
check "a file that grows on tmpfs is a leak, of its writer" wait_until \
	has_metric 'leak_bytes_per_hour\{.*cgroup="/writer",command="busybox"\} [0-9]{9,}'
kill $writer
check "and the metrics name its holder" \
	has_metric 'holder_growth_bytes\{holder="mount [^"]*/spool of the host",kind="tmpfs"\} [0-9]{7,}'
check "nothing has happened yet" has_reported '^No OOM kill or crash'
check_match "the report names the mount" '^ +\+.* mount .*/spool of the host: tmpfs$' "$(<report.txt)"
check_match "cgroups are kept" ' /writer$' "$("$MEMALLOC" report state --by cgroup)"
check_match "and commands" ' busybox$' "$("$MEMALLOC" report state --by command)"
keep tmpfs

echo 48M >$CGROUPS/small/memory.max
(
	echo 0 >$CGROUPS/small/cgroup.procs
	printf %8388608s '' >spool/charged
	exec "$HOLD" anonymous 1 drip
) >/dev/null &
victim=$!
wait $victim 2>/dev/null
check "a cgroup's kill is told, with its charges" wait_until has_reported \
	"Cgroup /small reached its limit of 48.0 MiB, with 3.* MiB anonymous, 8.0 MiB in tmpfs.* ended anonymous \(pid $victim\) in /small"
check_match "and with what had been growing" \
	"^ +\+[1-3][0-9]\.. MiB .* anonymous \(pid $victim\) in /small: anonymous memory" "$(<report.txt)"
keep cgroup

echo 1 >/proc/sys/vm/overcommit_memory
./busybox dd if=/dev/urandom of=/dev/null bs=1024M count=1 2>/dev/null &
victim=$!
wait $victim 2>/dev/null
echo 0 >/proc/sys/vm/overcommit_memory
check "so is the host's" wait_until has_reported \
	"The host ran out of memory. The OOM killer ended busybox \(pid $victim\)"
check_match "whose victim had grown most" "busybox \(pid $victim\) in /: anonymous memory" \
	"$(grep -A 1 'growing holder$' report.txt)"
check "both are counted" wait_until has_metric 'oom_kills_total 2'
keep host

kill -KILL $service
wait $service 2>/dev/null
check "a killed service is told" has_reported 'The service was killed'
echo 'another boot' >boot_id
mount --bind boot_id /proc/sys/kernel/random/boot_id
check "and after another boot, a crash" has_reported 'The host crashed'
keep crash
umount /proc/sys/kernel/random/boot_id spool
rmdir $CGROUPS/{writer,small}
