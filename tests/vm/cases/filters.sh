# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version sanitizers
# gate: 6.1
# Each filter, as a parameter and while running; and stop, start and reset.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

insmod "$MODULES/situations.ko"
slot=$(slot_size situations)

# Runs ten objects and ten pages in this shell, or through the given command.
leak_ten() {
	put control reset
	situation burst 10
	situation pages 10
}

check_held() {
	rows >now
	check_eq "$1" "$(($2 * slot)) $2, $(($3 * PAGE)) $3" \
		"$(sum_rows slab ' run_burst ' <now), $(sum_rows page ' run_pages ' <now)"
}

for value in cgroup=/absent pid=4000000; do
	check_match "$value fails the load, as a bad parameter" ': Invalid parameters$' \
		"$(insmod "$MEMALLOC_MODULE" $value 2>&1)"
done
check_match "the log says why" 'pid 4000000 does not exist' "$(new_kernel_log)"

load_memalloc top=0 "pid=$BASHPID"
leak_ten
(situation burst 7)
check_held "pid leaves a child's allocations out" 10 10
situation timer 5
check_eq "pid does not claim interrupts" "0 0" "$(held slab leak_from_timer)"
(situation free)
check_held "another process's frees count" 0 0

put children 1
leak_ten
( (situation burst 7); :)
check_held "children takes in a grandchild" 17 10
put children 0
put pid -1

put min_size "$PAGE"
leak_ten
check_held "min_size is inclusive" 0 10
put min_size 0
put max_size "$slot"
leak_ten
check_held "max_size is inclusive" 10 0
check_fails "min_size above max_size is refused" put min_size 1M 2>/dev/null
check_eq "the refusal changes nothing" 0 "$(<$FILES/min_size)"
check_eq "status says why" "min_size 1048576 is above max_size $slot" "$(status_of last_error)"
put max_size 0

put allocators page,percpu
leak_ten
check_held "allocators leaves slab out" 0 10
check_no_match "slab pages stay out of the ranking even so" ' allocate_slab ' "$(rows)"
echo all >/sys/module/memalloc/parameters/allocators
check_eq "a parameter changes in sysfs too" slab,page,vmalloc,percpu "$(<$FILES/allocators)"

put cache situations
leak_ten
check_held "cache keeps only that cache" 10 0
check_eq "caches lists it alone" "$((10 * slot)) 10 situations" "$(awk 'NR > 1 && /^ / { print $1, $2, $3 }' $FILES/caches)"
put cache ''

put comm 'the leaker'
leak_ten
(printf 'the leaker' >/proc/self/comm && situation burst 3)
check_held "comm keeps only that command" 3 0
check_match "commands keeps it after its exit" '  the leaker$' "$(<$FILES/commands)"
put comm ''

if kernel_has CONFIG_CGROUPS; then
	mkdir -p /sys/fs/cgroup/outer/inner
	put cgroup /sys/fs/cgroup/outer
	leak_ten
	(echo 0 >/sys/fs/cgroup/outer/inner/cgroup.procs && situation burst 4)
	check_held "cgroup keeps those below it" 4 0
	put cgroup ''
	rmdir /sys/fs/cgroup/outer/inner /sys/fs/cgroup/outer
	check_match "cgroups keeps it after its removal" '  /outer/inner$' "$(<$FILES/cgroups)"
else
	skip "cgroup keeps those below it" "this kernel has no cgroups"
fi

leak_ten
put min_age_ms 3600000
check_held "min_age_ms hides the young" 0 0
put min_age_ms 1
all_are_old() { [ "$(held page run_pages)" = "$((10 * PAGE)) 10" ]; }
wait_until all_are_old
check_held "and shows the old" 10 10
put min_age_ms 0
put module situations
check_eq "module reports only that module" "situations" "$(awk 'NR > 1 && /^ / { print $3 }' $FILES/modules)"
put module ''

put control stop
situation burst 5
check_held "stop records nothing new" 10 10
put control start
situation burst 5
check_held "start goes on from there" 15 10
put control stop
situation free
check_held "stop still sees frees" 0 0
put control reset
check_eq "reset after stop detaches" "idle 0" "$(status_of state) $(status_of memory_bytes)"

put pid "$BASHPID"
put control start
situation nothing 3
check_eq "failures and empty calls leave no record" "0 0" "$(held '.*' run_nothing)"
# Newer kernels report each of these large kmalloc() calls twice.
check_eq "slab failures are counted" 3 "$(status_of slab_failures)"
if kernel_is_before 5.11; then
	skip "vmalloc failures are counted" "this kernel refuses the size before the hook"
else
	check_eq "vmalloc failures are counted" 3 "$(status_of vmalloc_failures)"
fi
