# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
#
# A reader reads along with tracking under way, and never changes it.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

load_hunts
start_reader -i 60 -t 1000 -z 32
holder=$reader_pid
echo small 10 >"$HUNTS/run"

reader -d 1 -t 1000
check_eq "a second reader sees what came before it" "0 10" \
	"$status $(field alloc_count hunt_small)"
check_match "and is told whose filters it has" \
	"reading along with pid $holder .*min_size=32" "$err"

reader -d 1 -z 4K
check_status "other settings are refused" 2
check_match "with the holder's name" \
	"^memalloc: pid $holder \(memalloc\) holds the tracking" "$err"
check_eq "and nothing changes" 32 "$(</proc/memalloc/min_size)"

end_reader INT
check_ending "the holder ends as usual"
check_eq "with its figures intact" 10 "$(field alloc_count hunt_small)"

load_memalloc comm=nobody
reader leaks -d 1 --settle 0
check_match "under another's filter, leaks is never clean" \
	'^3 .*Blind spot: filters: .* comm=nobody' "$status ${out//$'\n'/ }"
reader leaks -d 1 --settle 0 --comm nobody
check_status "unless it asks for that filter too" 0
unload_memalloc

load_memalloc
echo small >"$HUNTS/drip"
reader leaks -d 2 --settle 0 --module hunts
check_eq "leaks reads along too" "1 growing" \
	"$status $(field verdict hunt_small)"
check_match "and does not stop the tracking" '^state: +tracking$' \
	"$(</proc/memalloc/status)"
reader -d 1 -Z 4K
check_match "a loaded module is named as the holder" \
	'whoever loaded the module holds the tracking' "$err"
echo stop >/proc/memalloc/control
reader check -- true
check_match "stopped tracking never passes for clean" \
	'^2 .*stopped by its holder' "$status ${err//$'\n'/ }"
