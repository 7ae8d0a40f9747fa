# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# limit: 600
#
# How soon the service names a leak of 1 MB an hour that begins just as it goes
# to rest. An hour is 10 seconds here.
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"

HOUR=10

"$MEMALLOC" service --folder state -i 1 --window $((24 * HOUR)) 2>log &
service=$!
population size=1024 rate=6000 life_ms=3000
until grep -qsx 'memalloc_resting 1' state/memalloc.prom; do
	sleep 1
done
population size=1024 rate=$((60 * 1000000 / 1024 / HOUR))
began=$SECONDS
until ((SECONDS - began > 24 * HOUR)) || grep -q '^memalloc_leak_bytes' state/memalloc.prom; do
	progress "hour $(((SECONDS - began) / HOUR))"
	sleep 2
done
check_match "it is named within a day" '^memalloc_leak_bytes.*population_1' "$(<state/memalloc.prom)"
echo "It took $(((SECONDS - began) / HOUR)) hours."
grep '^memalloc_\(leak\|judged\)' state/memalloc.prom
kill $service
wait $service
