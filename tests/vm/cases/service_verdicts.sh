# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# The service judges what it samples, over a window that moves.
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"

# has METRIC...: each is a line of the service's file.
has() {
	local metric

	for metric; do
		grep -Eqs "^memalloc_$metric$" state/memalloc.prom || return
	done
}

has_recorded_it() {
	"$MEMALLOC" report state/service-*.db | grep -Eq '^verdict +growing'
}

mkdir state
population size=4096 rate=6000 life_ms=100000 age_ms=110000
"$MEMALLOC" service --folder state -i 1 --window 32 --sample-bytes 32K &
service=$!
wait_until has 'judged_seconds 1[2-9]'
check "a pool that turns over is no leak" has 'judged_seconds 1[0-9]' 'leaks 0'

population size=2048 rate=6000
check "a leak is" wait_until has 'leaks 1'
# On the edge of proof, a finding can go again for a reading or two.
check "with its owner, and a rate near 737 MB an hour" wait_until \
	has 'leak_bytes_per_hour\{.*owner="population_1.*module="populations".*\} [5-9][0-9]{8}'
check "the recording has the verdict" wait_until has_recorded_it
kill -TERM $service
check "it ends well" wait $service
