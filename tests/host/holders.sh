#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# A recording keeps the holders, and each format of memalloc report gives them.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

report() {
	"$MEMALLOC" report -l 3 leaks.tar.gz "$@"
}

build_synthesize
"$SYNTHESIZE" leaks 6 12 0 leaks >truth 2>/dev/null
"$SYNTHESIZE" top 6 2 0 &>/dev/null
read -r _ bytes objects < <(tail -n 1 truth)

text=$(report -t 0)
check_eq "text: only what is known is given" "2 2" \
	"$(grep -c '^holder ' <<<"$text") $(grep -c '^held_by ' <<<"$text")"
check_match "text: a name stays text" '^holder +a"b;c</script>\\x0az' "$text"

text=$(report --by holder -t 0)
check_match "--by holder: a share of a stack" '^ +24576B +6 +0B  one \(pid 1\) in /a$' "$text"
check_match "--by holder: the next share" '^ +12288B +3 +0B  two \(pid 2\) in /b$' "$text"
check_match "--by holder: a name stays text" '  a"b;c</script>\\x0az' "$text"

report --by holder --format json >report.json
check_eq "json: the holders add up" "$bytes $objects" \
	"$(jq -r '.holders | "\(map(.bytes) | add) \(map(.objects) | add)"' report.json)"
check_eq "json: what was traced in vain is unknown" \
	"$(jq '.stacks[] | select(.id == 3).bytes + 12288' report.json)" \
	"$(jq '.holders[] | select(.name == "(unknown)").bytes' report.json)"
check_eq "json: the rest was not traced" \
	"$(jq '[.stacks[] | select(.id | IN(0, 4, 5)).bytes] | add' report.json)" \
	"$(jq '.holders[] | select(.name == "(not traced)").bytes' report.json)"
check_eq "json: a stack has only the keys that are known" '[[1,true,true],[2,true,false],[3,false,true]]' \
	"$(jq -c '[.stacks[] | [.id, has("holder"), has("held_by")] | select(.[1] or .[2])] | sort' report.json)"
check_eq "json: an earlier interval has no holders" '["(not traced)"]' \
	"$(report --at 5m --format json | jq -c '[.holders[].name]')"

check_match "paste: the holder and the way" '\|Holder: several: one and two\|Held by: fdtable.fd > file\|' \
	"$(report --format paste -t 0 | paste -sd '|')"
report -o report.prom
check_match "prometheus: both labels" ',holder="several: one and two",held_by="fdtable.fd > file"\} 49152$' \
	"$(<report.prom)"
check_match "prometheus: a way without a holder" 'module="driver3",held_by="a_list' "$(<report.prom)"
check_match "pprof: the label" '^holder$' "$(report --format pprof | gzip -d | tr -cs a-z_ '\n')"

check_eq "page: the holders add up, and have no start" "$bytes false" \
	"$(tar -xzOf leaks.tar.gz report.json |
		jq -r '.owners.holder | "\(map(.bytes) | add) \(any(has("first_bytes")))"')"
check_eq "page: no table where none is known" false \
	"$(tar -xzOf top.tar.gz report.json | jq '.owners | has("holder")')"

ADVICE='run memalloc leaks --by holder'
check_refused "the main command refuses --by holder" "$ADVICE" --by holder -d 1
check_refused "so does a live report" "$ADVICE" report --by holder
check_refused "and that of another command's recording" "$ADVICE" report --by holder top.tar.gz
check_refused "and diff" "$ADVICE" diff --by holder leaks.tar.gz
check_refused "a heap has no holders" 'add --kernel' leaks --by holder -- true
check_refused "nor has that of check" 'leave out --heap' check --heap --by holder -- true

tar -xzf leaks.tar.gz memalloc.db
sqlite3 memalloc.db 'UPDATE held SET share = 2'
check_refused "a share above the whole is damage" 'a bad value for share' report memalloc.db
