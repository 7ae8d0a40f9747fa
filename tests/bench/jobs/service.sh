# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2086 # lists of words
# tags: alone
# limit: 600
#
# What the service adds with its defaults; and what one of its readings costs, on an
# idle host and beside CROWD (2,000) processes with 100 descriptors each.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

loads=${LOADS:-fork files tcp}
SCALE=${SCALE:-3}
GROUP=/sys/fs/cgroup/service

used_us() {
	awk '$1 == "usage_usec" { print $2 }' $GROUP/cpu.stat
}

readings() {
	"$MEMALLOC" report state --format json | jq .recording.interval
}

# show_reading TITLE: the service's child, which visits processes, is counted too.
show_reading() {
	local us count

	progress "$1"
	sleep 10
	count=$(readings) us=$(used_us)
	sleep 30
	us=$(($(used_us) - us)) count=$(($(readings) - count))
	check "its holders are new" test "$("$MEMALLOC" report state --format json |
		jq '.recording.time_ms - .host_memory.time_ms')" -lt 3000
	printf '%-32s %4d million instructions\n' "$1" $((us / count / 1000))
}

measure untraced $loads
mkdir $GROUP
(echo 0 >$GROUP/cgroup.procs && exec "$MEMALLOC" service --folder state -i 3 2>log) &
service=$!
wait_until test -s state/memalloc.prom
kill -STOP $service
measure service $loads
check_nothing_lost
kill -CONT $service
for load in $loads; do
	echo "$load $(figure untraced $load) $(figure service $load)"
done | awk '{ printf "%-8s %9.1f%%\n", $1, 100 * ($3 - $2) / $2 }'

show_reading "A reading"
echo 1000000 >/proc/sys/fs/file-max
cp "$BENCH_PROGRAMS/crowd" .
./crowd "${CROWD:=2000}" || fail "the crowd starts"
show_reading "A reading, $CROWD processes"
kill $service
wait $service
rmdir $GROUP
