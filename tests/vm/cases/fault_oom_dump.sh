# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch preemption sanitizers
# gate: 6.1
#
# The dump at an OOM kill is exact, waits for nothing, and can be turned off.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

SWITCH=/sys/module/memalloc/parameters/oom_dump
CPU1=/sys/devices/system/cpu/cpu1/online
WORKER_CPUS=/sys/devices/virtual/workqueue/cpumask

if ! kernel_has CONFIG_MAGIC_SYSRQ; then
	skip "$CASE" "this kernel has no SysRq"
	exit 0
fi
expect_log 'Out of memory: Killed process [0-9]+ \(sleep\)|Call [Tt]race:'
echo 1 >/proc/sys/kernel/sysrq
taskset -pc 0 $$ >/dev/null
insmod "$MODULES/situations.ko"
slot=$(slot_size situations)

# as_leaker CPU SITUATION COUNT: only this name is tracked.
as_leaker() (
	taskset -pc "$1" $BASHPID >/dev/null
	printf leaker >/proc/self/comm
	situation "$2" "$3"
)

# A load has one dump in 30 s, so each scene has its own. No report is read, so
# the dump has to name the stacks itself.
set_scene() {
	situation free
	[ ! -e $FILES ] || rmmod oom_hazards memalloc
	load_memalloc comm=leaker "$@"
	tracker=$(awk '$3 == "memalloc_tracker" { print $1; exit }' /proc/kallsyms)
	insmod "$MODULES/oom_hazards.ko" tracker="0x${tracker:-0}"
	as_leaker 0 pages 4000
	as_leaker 1 burst 3000
}

# run_killer HAZARD: sets dump to what memalloc has logged.
run_killer() {
	local victim status=0

	choom -n 1000 sleep 1000 &
	victim=$!
	wait_until grep -qx sleep /proc/$victim/comm
	echo "$1" >/sys/module/oom_hazards/parameters/run || status=1
	wait $victim 2>/dev/null
	[ $? = 137 ] || fail "the OOM killer ends its victim"
	dump=$(new_kernel_log | sed -n 's/^.*\] memalloc: //p')
	return $status
}

check_no_dump() {
	check_eq "$1" nothing "${dump:-nothing}"
}

# Prints "BYTES FUNCTION" for the two largest stacks.
largest_two() {
	awk '/^Top / { bytes = $2 <= 2 ? $4 + 0 : 0 }
		bytes && match($0, /run_(pages|burst).* \[situations/) {
			print bytes, substr($0, RSTART, 9)
		}' <<<"$dump" | xargs
}

# check_dump NAME: the slabs under the objects would rank second, if counted.
check_dump() {
	check_eq "$1" "$((4000 * PAGE)) run_pages $((3000 * slot)) run_burst" \
		"$(largest_two)"
}

# A worker on the killer's CPU would keep it from running, if it spun for the stuck one.
all_cpus=$(<$WORKER_CPUS)
echo 1 >$WORKER_CPUS
for hazard in names cpu; do
	set_scene
	if [ -z "$tracker" ]; then
		skip "the hazard '$hazard'" "kallsyms has no data symbols"
		continue
	fi
	check "the killer goes on past the hazard '$hazard'" run_killer $hazard
	check_dump "and the dump is whole"
done
echo "$all_cpus" >$WORKER_CPUS

set_scene
if echo 0 >$CPU1; then
	run_killer none
	check_dump "what an offline CPU allocated counts"
	echo 1 >$CPU1
else
	skip "what an offline CPU allocated counts" "no CPU can go offline"
fi

set_scene allocators=page
run_killer none
# The shell may have copied a few pages of its own meanwhile.
others=$(awk '/^Top [2-5] stack/ { sum += $4 } END { print sum + 0 }' <<<"$dump")
check_match "the total leaves out the pages under slabs" \
	"^out of memory with $((4000 * PAGE + others))B outstanding" "$dump"
check_no_match "and so do the stacks" run_burst "$dump"

set_scene oom_dump=0
run_killer none
check_no_dump "oom_dump=0 prints nothing"
echo 1 >$SWITCH
run_killer none
check_dump "it can be turned on while tracking"
run_killer none
check_no_dump "a second kill soon after prints nothing"

set_scene
echo 0 >$SWITCH
run_killer none
check_no_dump "it can be turned off while tracking"

set_scene comm=insmod allocators=page min_size=$((2 * PAGE)) max_size=$((2 * PAGE))
insmod "$MODULES/first_tenant.ko"
rmmod first_tenant
run_killer none
check_match "it names a module that has gone" \
	'^ +first_resident\+0x[0-9a-f]+ \[first_tenant, unloaded\]$' "$dump"
