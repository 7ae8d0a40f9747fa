# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: preemption sanitizers races
# gate: debug
# Who holds the tracking, who gives way, and what a slow reader sees.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

insmod "$MODULES/situations.ko"
slot=$(slot_size situations)
load_memalloc start=0 top=0

check_eq "start=0 loads it idle" "idle none 0" "$(status_of state) $(status_of holder) $(status_of memory_bytes)"
check_match "top says so, not only zeros" '^Nothing is being tracked' "$(<$FILES/top)"
if kernel_has CONFIG_DEBUG_FS; then
	check_eq "debugfs has the same files" "$(ls $FILES)" "$(ls /sys/kernel/debug/memalloc)"
else
	skip "debugfs has the same files" "this kernel has no debugfs"
fi

exec 3<>$FILES/session 4<>$FILES/session 5<>$FILES/session
echo 'start yield=1 sample_bytes=4K' >&3
check_eq "a session starts tracking" "tracking 4096" "$(status_of state) $(<$FILES/sample_bytes)"
echo 'start sample_bytes=0 cache=situations top=0' >&4
check_eq "one that yields gives way" "0 situations" "$(<$FILES/sample_bytes) $(<$FILES/cache)"
check_match "and is told so" ' role=none ' "$(cat <&3)"

start() { echo "start $2" 2>/dev/null 1>&"$1"; }
check_fails "other settings are refused" start 5 'cache=dentry'
check_match "the refusal names the holder" "pid.x20$BASHPID.*cache=situations" "$(cat <&5)"
check "the same settings join" start 5 'cache=situations'
exec 4<&-
check_eq "tracking lasts while one is left" tracking "$(status_of state)"

situation burst 10
exec 6<$FILES/top
situation burst 5
put control reset
check_eq "a report is as of its open, even across a reset" "$((10 * slot)) 10" \
	"$(rows /dev/stdin < <(cat <&6) | sum_rows slab run_burst)"
exec 6<&-

situation burst 10
id=$(awk '$1 == "stack_id" { print $2 }' $FILES/top)
echo "set frees_of=$id" >&5
situation free
snapshot=$(<$FILES/snapshot)
check_match "the stack that frees is recorded" "^freed stack=$id by=[0-9]+ objects=10 bytes=$((10 * slot))$" "$snapshot"
check_match "with its names" '^frame .* symbol=run_free ' "$snapshot"
check_eq "the snapshot counts its lines" "end rows=$(($(wc -l <<<"$snapshot") - 1))" "$(tail -n 1 <<<"$snapshot")"

exec 3<&- 5<&-
check_eq "the last to close ends it" "idle 0" "$(status_of state) $(status_of memory_bytes)"
check_empty "and the module's own settings return" $FILES/cache

put control start
if [ -e /sys/devices/system/cpu/cpu1/online ]; then
	(taskset -pc 1 $BASHPID >/dev/null && situation burst 1000)
	echo 0 >/sys/devices/system/cpu/cpu1/online
	check_eq "an offline CPU's allocations still count" "$((1000 * slot)) 1000" "$(held slab run_burst)"
	echo 1 >/sys/devices/system/cpu/cpu1/online
	check_eq "and once more when it is back" "$((1000 * slot)) 1000" "$(held slab run_burst)"
	situation free
else
	skip "an offline CPU's allocations still count" "no CPU can go offline"
fi

if kernel_has CONFIG_MAGIC_SYSRQ; then
	situation pages 4000
	expect_log 'oom-killer|Out of memory|Call Trace|Call trace'
	{ (echo 1000 >/proc/self/oom_score_adj && echo f >/proc/sysrq-trigger && sleep 20); } 2>/dev/null
	log=$(new_kernel_log)
	check_match "out of memory prints the largest stack" "memalloc: Top 1 stack: $((4000 * PAGE))B" "$log"
	check_match "with its frames" 'memalloc: +run_pages.* \[situations\]' "$log"
else
	skip "out of memory prints the largest stack" "this kernel has no SysRq"
fi
