# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone
# gate: 6.1
# depends: version preemption sanitizers
# mem: 1G
# limit: 300
#
# Tables give their memory back before anyone is killed, and count what that loses.
# shellcheck source=tests/vm/helpers/shortage.sh
. "$SRC/tests/vm/helpers/shortage.sh"

OBJECTS=800000
PAGE_COUNT=$((32 * MIB / PAGE))

shrink_reserves
cp "$PROGRAMS/occupy" .
insmod "$MODULES/ring.ko" length=$OBJECTS
insmod "$MODULES/situations.ko"
slot=$(slot_size kmalloc-64)

# Only the ring's objects are tracked, so every loss is one of theirs.
fill_tables() {
	[ ! -e $FILES ] || unload_memalloc
	load_memalloc allocators=slab comm=filler min_size="$slot" max_size="$slot" max_memory_mb=256
	as_filler
	check_eq "the tables hold every object" "$((OBJECTS * slot)) $OBJECTS 0" \
		"$(held slab ring_replace) $(status_of lost)"
	full_bytes=$(status_of memory_bytes)
}

as_filler() (
	exec 3>/sys/module/ring/parameters/replace
	printf filler >/proc/self/comm
	echo $OBJECTS >&3
	printf bash >/proc/self/comm
)

has_shrunk() {
	[ "$(status_of memory_bytes)" -lt $((full_bytes * 3 / 4)) ]
}

check_accounts() {
	local bytes count

	read -r bytes count < <(held slab ring_replace)
	check_eq "each object is still counted, or is counted as lost" \
		"$((OBJECTS * slot)) $OBJECTS" \
		"$((bytes + $(status_of lost_objects_bytes))) $((count + $(status_of lost_objects)))"
	check_match "the shortage is named" '^blind_spot: low_memory: ' "$(<$FILES/status)"
}

fill_tables
leave_available $((6 * MIB))
check "the tables shrink when the host runs low" wait_until has_shrunk
end_bystanders
check_accounts

progress "more than is available"
fill_tables
check "a process gets 12 MiB more than was available" ./occupy -$((12 * 1024))
check_eq "and nothing is killed" 0 "$(oom_kills)"
check_accounts
echo $OBJECTS >/sys/module/ring/parameters/replace
check_eq "the frees of what was kept are still seen" "0 0 0" \
	"$(held slab ring_replace) $(status_of lost_missed_frees)"
unload_memalloc
new_kernel_log >/dev/null

reader_kib() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/$reader_pid/status"
}

has_reader_shrunk() {
	[ "$(reader_kib)" -lt $((full_kib - 2048)) ]
}

# A heap's tables are so small that a real shortage would be a race with the OOM killer.
progress "a heap"
start_reader -i 1 --max-memory 256M -- ./occupy $((1 << 30)) $OBJECTS
wait_until grep -q '^Outstanding: .* in 80000[0-9] allocations' background.out
full_kib=$(reader_kib)
sed 's/^MemAvailable:.*/MemAvailable: 0 kB/' /proc/meminfo >meminfo
mount --bind meminfo /proc/meminfo
check "a heap's tables shrink when the host runs low" wait_until has_reader_shrunk
umount /proc/meminfo
end_reader INT
check_status "which is inconclusive" 3
check_match "and the report says so" \
	'^Blind spot: low_memory: .* --sample-bytes [0-9]+K -- ./occupy' "$out"

if ! kernel_has CONFIG_MAGIC_SYSRQ; then
	skip "the OOM killer waits for the tables" "this kernel has no SysRq"
	exit 0
fi
progress "the OOM killer"
expect_log 'Out of memory: Killed process [0-9]+ \(sleep\)|Call [Tt]race:'
new_kernel_log >/dev/null
fill_tables
put allocators slab,page
put min_size 1
put max_size "$PAGE"
(
	printf filler >/proc/self/comm
	situation pages $PAGE_COUNT
)
choom -n 1000 sleep 1000 &
wait_until grep -qx sleep /proc/$!/comm
echo f >/proc/sysrq-trigger
# An older kernel spares its victim, once some memory has been freed.
check "the tables shrink for the OOM killer" wait_until has_shrunk
log=$(new_kernel_log | grep -E 'memalloc: |Killed process')
check_match "the dump comes first, while the tables are whole" \
	"Top 1 stack: $((OBJECTS * slot))B" "$log"
size=$(sed -n "s/.*memalloc's own tables take \([0-9]*\)B/\1/p" <<<"$log")
check "it states the tables' own size" test "${size:-0}" -ge $((OBJECTS * 32))
check_match "records are evicted before the killer picks its victim" \
	'evicting about [0-9]+ of [0-9]+ records' "$(grep -m 1 -E 'evicting|Killed' <<<"$log")"
read -r _ count < <(held page run_pages)
check "pages are evicted like objects: $count of $PAGE_COUNT are left" \
	test $((count > 0 && count < PAGE_COUNT / 2)) = 1
situation free
check_eq "and their frees leave nothing behind" "0 0 0" \
	"$(held page run_pages) $(status_of lost_missed_frees)"
