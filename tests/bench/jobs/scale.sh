# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# mem: 4G
# limit: 1500
#
# What an event, a report and a live object cost as the tables grow.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

RUN=/sys/module/situations/parameters/run

status_of() {
	awk -v key="$1:" '$1 == key { print $2 }' /proc/memalloc/status
}

# The instructions that this shell spends on opening and reading top.
top_cost() {
	local before after report

	sleep 0.01
	read -r before _ </proc/$BASHPID/schedstat
	read -rd '' report </proc/memalloc/top
	sleep 0.01
	read -r after _ </proc/$BASHPID/schedstat
	[ -z "$report" ] || echo $((after - before))
}

# row LABEL SITUATION COUNT
row() {
	echo "$2 $3" >$RUN
	measure scale kmalloc
	top_cost >/dev/null
	printf '%-18s %9s %12s %12s %9s %6s\n' "$1" \
		$(($(figure scale kmalloc) - $(figure untraced kmalloc))) \
		"$(top_cost)" "$(status_of memory_bytes)" \
		"$(status_of outstanding_count)" "$(status_of lost)"
}

insmod "$MODULES/situations.ko"
measure untraced kmalloc
load_memalloc
printf '%-18s %9s %12s %12s %9s %6s\n' live "pair adds" "reading top" \
	memory_bytes objects lost
row idle burst 0
row "100,000 objects" burst 100000
row "1,000,000 objects" burst 900000
echo 1024 >/proc/memalloc/max_memory_mb
row "10,000,000 objects" burst 9000000
check_nothing_lost
unload_memalloc
echo "free 0" >$RUN

load_memalloc depth=48
row "100,000 stacks" stacks 100000
check_nothing_lost
