# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2086 # lists of words
# limit: 900
#
# The guest's half of profile.sh: runs a load untraced and traced, each time once
# the host has turned its log on.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

rounds=$((ROUNDS[$LOADS] / 10))

run_load() {
	(cd $LOAD_ROOT && ./loads $LOADS "$1" >/dev/null)
}

run_logged() {
	run_load "${ROUNDS[$LOADS]}"
	: >"$OUT/$1.ready"
	until [ -e "$OUT/$1.go" ]; do :; done
	run_load $rounds
	: >"$OUT/$1.done"
}

echo $rounds >"$OUT/rounds"
awk '$3 ~ /^__(x|arm)64_sys_sched_get_priority_max$/ { print $1 }' \
	/proc/kallsyms >"$OUT/mark"
prepare_loads
# Both passes then lay the load out alike, and differ only by memalloc.
echo 0 >/proc/sys/kernel/randomize_va_space
run_logged untraced
load_memalloc $PARAMS
run_logged traced
check_nothing_lost
cat /proc/kallsyms >"$OUT/kallsyms"
