# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# With --shifts, the service rests between its shifts, with no hook attached.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

# is TRACKING RESTING
is() {
	[ "$(sed -En 's/^memalloc_(tracking|resting) //p' state/memalloc.prom 2>/dev/null | xargs)" = "$*" ]
}

# A shift is 3 s, and a rest 24 to 32 s.
"$MEMALLOC" service --folder state -i 1 --shifts --window 36 2>log &
service=$!
check "it begins with a shift" wait_until is 1 0
check "and then rests" wait_until is 0 1
check_eq "with the module idle" idle "$(status_of state)"
check_no_match "and no old figures" outstanding "$(<state/memalloc.prom)"
check_match "a reader has exact tracking meanwhile" '^Outstanding: ' \
	"$("$MEMALLOC" report -d 1 --allocators percpu 2>&1)"
sleep 15
check "the next shift comes" wait_until is 1 0
check_eq "with the service's settings" 65536 "$(</proc/memalloc/sample_bytes)"
kill -TERM $service
check "it ends well" wait $service
check_eq "the rest is a gap in the recording" "resting between two shifts" \
	"$(tar -xzOf state/service-*.tar.gz report.json | jq -r '.gaps[0].reason')"
