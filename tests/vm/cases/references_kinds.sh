# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2016 # the inner shells expand these
# depends: version
# tags: alone host-tools
# limit: 600
#
# --refs on the kernel's own counts, and without watchpoints.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"

SESSIONS=/sys/module/sessions/parameters/run

# check_taker NAME FUNCTION ARGUMENT...
check_taker() {
	progress "$1"
	reader "${@:3}"
	check_match "$1" "^1 1 never put, .* $2[+.].* high\$" \
		"$status $(field '\(references\|taken_by\|taken_confidence\)' 'references  ' | paste -sd ' ')"
}

# take_watchpoints SECONDS: hold all four of CPU 0, as a debugger would.
take_watchpoints() {
	perl -e '$| = 1;
		$attr = pack "LL Q5 LL Q2", 5, 72, 0, 1, 0, 0, 0, 0, 2, 4096, 4;
		print scalar(grep { syscall(298, $attr, -1, 0, -1, 0) >= 0 } 1..4), "\n";
		sleep shift' "$1"
}

has_watchpoints() {
	[[ $(readlink /proc/"$1"/fd/*) = *perf_event* ]]
}

load_memalloc start=0
insmod "$MODULES/sessions.ko"
load_oversights

check_taker "a file" sessions_file \
	check --settle 0 --refs -- sh -c "echo file 1 1 >$SESSIONS"
check_taker "a user's page" oversights_write \
	check --settle 0 --refs -- dd if=/dev/zero of=/dev/oversights bs=128K count=1 status=none
every 0.1 eval '(oversight pid 1)'
check_taker "a pid, which is freed by RCU" oversight_pid leaks -d 5 --settle 1 --refs

start take_watchpoints 600
wait_until has_watchpoints "$(pgrep -n perl)"
reader leaks -d 5 --settle 1 --refs
check_match "with all watchpoints taken, it says so, and the verdict stands" \
	'^1 Leak: .* alloc_pid.* References: not followed: a debugger' "$status $(lead)"
pkill -g "$load_pid"

"$MEMALLOC" leaks -d 5 --settle 1 --refs >/dev/null &
reader_pid=$!
until has_watchpoints $reader_pid || [ ! -e /proc/$reader_pid ]; do
	sleep 0.2
done
kill -KILL $reader_pid
wait $reader_pid 2>/dev/null
check_eq "a reader that is killed leaves no watchpoint" "137 4" "$? $(take_watchpoints 0)"
end_loads
