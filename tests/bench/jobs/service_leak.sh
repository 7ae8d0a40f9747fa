# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# limit: 600
#
# How soon the service names a leak of 1 MB an hour that begins when its short window
# is about to be at its longest. An hour is 60 seconds here.
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"

HOUR=60

"$MEMALLOC" service --folder state -i 1 --window $((24 * HOUR)) 2>log &
service=$!
population size=1024 rate=1000 life_ms=18000
sleep $((2 * HOUR))
population size=1024 rate=$((60 * 1000000 / 1024 / HOUR))
began=$SECONDS
until ((SECONDS - began > 3 * HOUR)) || grep -q '^memalloc_leak_bytes' state/memalloc.prom; do
	progress "minute $((SECONDS - began))"
	sleep 2
done
check_match "it is named within three hours" '^memalloc_leak_bytes.*population_1' "$(<state/memalloc.prom)"
echo "It took $(((SECONDS - began) * 60 / HOUR)) minutes."
grep '^memalloc_\(leak\|judged\)' state/memalloc.prom
kill $service
wait $service
