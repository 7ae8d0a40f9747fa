# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools alone
# mem: 4G
# limit: 900
#
# What each command costs at a usual size, and at ten times that. A ratio well above
# ten shows work that grows faster than its input.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

RUN=/sys/module/situations/parameters/run
STACKS=1500
OBJECTS=50000
TASKS=50
TRACK=(--depth 48 -d 4)

# Each of the stacks holds one object, and one more stack holds all the others.
allocate() {
	echo "stacks $((STACKS * size))" >$RUN
	echo "burst $((OBJECTS * size))" >$RUN
}

allocate_when_tracked() {
	wait_until grep -qs '^state: *tracking' /proc/memalloc/status && allocate
}

# record TITLE COMMAND...: statuses 1 and 3 are verdicts, and no failures.
record() {
	progress "$1, $size"
	# shellcheck disable=SC2016 # the inner shell expands it
	echo "$1|$(cost sh -c '"$@"; [ $? != 2 ]' sh "${@:2}")" >>"$OUT/commands-$size"
}

# record_tracking TITLE ARGUMENT...: the allocations themselves are not counted.
record_tracking() {
	allocate_when_tracked &
	record "$1" "$MEMALLOC" "${@:2}"
	wait $!
	echo "free 0" >$RUN
}

record_files() {
	local file

	load_memalloc depth=48
	allocate
	for file in top modules caches status snapshot; do
		record "reading $file" cat /proc/memalloc/$file
	done
	record "report" "$MEMALLOC" report
	record "report as json" "$MEMALLOC" report --format json
	check_nothing_lost
	unload_memalloc
	record "census of their cache" "$MEMALLOC" census --cache situations
	echo "free 0" >$RUN
}

record_readers() {
	local sleepers="seq $((TASKS * size)) | xargs -P 0 -I . sleep 1"

	load_memalloc start=0
	record_tracking "top, 4 reports" "${TRACK[@]}"
	record_tracking "top --package" "${TRACK[@]}" --package
	record_tracking "leaks --no-scan" leaks "${TRACK[@]}" --settle 1 --no-scan
	record_tracking "leaks" leaks "${TRACK[@]}" --settle 1
	record_tracking "check --no-scan" check --depth 48 --repeat 4 --warm-up 0 \
		--settle 1 --no-scan -- sleep 1
	record_tracking "kmem --alloc" kmem --caller --alloc -d 4
	allocate_when_tracked &
	record "service, 4 readings" timeout 4.5 "$MEMALLOC" service \
		--folder "state-$size" -i 1 --depth 48 --sample-bytes 64
	wait $!
	echo "free 0" >$RUN
	record "sleepers, alone" sh -c "$sleepers"
	record "sleepers, under peak" "$MEMALLOC" peak -- sh -c "$sleepers"
	record "io --events" "$MEMALLOC" io --events -- \
		dd if=/dev/vda of=/dev/null iflag=direct bs=4k count=$((500 * size))
	unload_memalloc
}

insmod "$MODULES/situations.ko"
cp "$BENCH_PROGRAMS/crowd" .
for size in 1 10; do
	record_files
	record_readers
done
echo 1000000 >/proc/sys/fs/file-max
for size in 1 10; do
	./crowd $((TASKS * (size == 1 ? 1 : 9))) || fail "the crowd starts"
	record "doctor" "$MEMALLOC" doctor -d 1
done

echo "Millions of instructions for $STACKS stacks, $OBJECTS objects or $TASKS processes,"
echo "and for ten times as many."
paste -d '|' "$OUT"/commands-{1,10} |
	awk -F '|' '{ printf "%-24s %8.1f %8.1f %6.1f\n", $1, $2 / 1e6, $4 / 1e6, $4 / $2 }'
