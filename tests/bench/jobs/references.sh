# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2086 # lists of words
# limit: 1200
#
# What --refs adds while it watches pids and files, which the loads turn over. The
# leaks stop once it watches, so that it finds no answer and goes on.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

loads=${LOADS:-fork files tcp}
# Each load lasts for about five seconds, in which the watchpoints work and rest.
ROUNDS+=([fork]=190 [files]=80000 [tcp]=14000)

measure untraced $loads
insmod "$MODULES/sessions.ko"
insmod "$MODULES/oversights.ko"
"$MEMALLOC" leaks -d 5 --settle 1 --refs >report &
reader=$!
until [[ $(readlink /proc/$reader/fd/*) = *perf_event* || ! -e /proc/$reader ]]; do
	(echo pid 1 >/sys/module/oversights/parameters/run)
	echo file 1 1 >/sys/module/sessions/parameters/run
	sleep 0.1
done
measure watched $loads
check "it was watching all the while" kill -INT $reader
wait $reader

for load in $loads; do
	echo "$load $(figure untraced $load) $(figure watched $load)"
done | awk '{ printf "%-8s %5.2f%% added\n", $1, 100 * ($3 - $2) / $2 }'
