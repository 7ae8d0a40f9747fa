# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2086 # lists of words
# limit: 600
#
# What the service adds with its defaults: in a shift, and over a cycle of 2 hours'
# work and a mean rest of 18.5. At rest too, a whole reading is counted each minute.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

loads=${LOADS:-fork files tcp}
SCALE=${SCALE:-3}
READINGS=5

measure untraced $loads
"$MEMALLOC" service --folder state -i 1 2>log &
service=$!
wait_until test -s state/memalloc.prom
kill -STOP $service
measure shift $loads
check_nothing_lost
kill -CONT $service
sleep 2
read -r before _ </proc/$service/schedstat
sleep $READINGS
read -r after _ </proc/$service/schedstat
kill $service
wait $service

reading=$(((after - before) / READINGS))
echo "A reading takes $reading instructions."
for load in $loads; do
	echo "$load $(figure untraced $load) $(figure shift $load)"
done | awk -v reading=$reading '
	BEGIN { printf "%-8s %10s %12s\n", "load", "in a shift", "over a cycle" }
	{
		added = 100 * ($3 - $2) / $2
		printf "%-8s %9.1f%% %11.2f%%\n", $1, added,
			added * 2 / 20.5 + 100 * reading / 60e9
	}'
