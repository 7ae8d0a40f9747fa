# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# The service is killed, and the wall clock is set back and forth under it.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

start_service() {
	rm -f state/memalloc.prom
	"$MEMALLOC" service --folder state -i 1 --sample-bytes 16K 2>>log &
	service=$!
	wait_until test -s state/memalloc.prom
}

has_tracked() {
	[ "$(sed -n 's/^memalloc_tracked_seconds //p' state/memalloc.prom)" -ge "$1" ]
}

trap "date -s '+45 hours' >/dev/null" EXIT
insmod "$MODULES/leaky_driver.ko"
start_service
wait_until has_tracked 2
date -s '+3 hours' >/dev/null
wait_until has_tracked 4
date -s '-2 days' >/dev/null
wait_until has_tracked 7
kill -KILL $service
wait $service 2>/dev/null
killed=$(echo state/service-*.db)

reader diff state/service-*.db
check_match "diff reads what was left" leaky_submit "$out"
reader report "$killed" --at 3s --format json
check_match "a time after the start ignores both steps" '^[23]$' \
	"$(jq '.recording.elapsed_ms / 1000 | floor' <<<"$out")"

touch state/service-20200101T000000Z.db
start_service
check_eq "after a restart, only the new database matches" 1 "$(compgen -G 'state/service-*.db' | wc -l)"
check "it sorts after the old one, whatever the clock says" \
	test "$(echo state/service-*.db)" '>' "$killed"
check_eq "the old one is a package, with a time axis that the steps left alone" "false true" \
	"$(tar -xzOf "${killed%.db}.tar.gz" report.json |
		jq -r '"\(.recording.complete) \(.intervals | map(.time_ms) | . == unique and .[-1] < 600000)"')"
wait_until has_tracked 3
reader diff state/service-*.db
check_match "diff reads the new one" leaky_submit "$out"
kill -TERM $service
check "the service ends well" wait $service
