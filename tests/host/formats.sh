#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Every format of memalloc report, judged by the tools that read it.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

# As synthesize.c has it, once its invalid byte is spelt out.
HOSTILE=$'a"b;c</script>\nz\\e\\xffé'
ESCAPED='a"b\x3bc</script>\x0az\x5ce\xffé'

report() {
	"$MEMALLOC" report -l 3 run.tar.gz "$@"
}

# sum_metric NAME FILE
sum_metric() {
	awk -v name="$1{" 'index($0, name) == 1 { sum += $NF } END { print sum }' "$2"
}

# pprof_total SAMPLE_TYPE FILE...
pprof_total() {
	go tool pprof -top -unit=B -sample_index="$1" "${@:2}" 2>&1 |
		sed -n 's/^Showing nodes.* of \([0-9]*\)B\? total$/\1/p'
}

build_synthesize
"$SYNTHESIZE" run 300 12 20 >truth 2>/dev/null
read -r _ bytes objects < <(tail -n 1 truth)

check_eq "json: the total" "12 $bytes $objects" "$(totals run.tar.gz)"
report --format json >run.json
for list in stacks allocators modules caches cgroups commands; do
	check_eq "json: the $list add up" "$bytes" \
		"$(jq "[.${list}[].bytes] | add" run.json)"
done
check_eq "json: every stack" 300 "$(jq '.stacks | length' run.json)"
check_eq "json: backing stands apart" 1048576 "$(jq .total.backing_bytes run.json)"
check "json: valid UTF-8" iconv -f UTF-8 -t UTF-8 -o /dev/null run.json
check_eq "json: a name stays text" "$HOSTILE" \
	"$(jq -r '.stacks[] | select(.id == 2).owner' run.json)"
check_eq "json: no addresses" 0 "$(grep -c '"address"' run.json)"
check_eq "json: losses" '[{"name":"stacks","count":3,"bytes":48}]' \
	"$(jq -c .losses run.json)"

report -t 0 >run.txt
check_eq "text: the total" "$bytes" \
	"$(awk '$1 == "alloc_size" { sum += $2 } END { print sum }' run.txt)"
check_match "text: the machine" '^Recording: example, Linux 6.1.0, 2026-01-31 15:52:00' \
	"$(<run.txt)"
check_eq "text: five stacks by default" 5 "$(report | grep -c '^stack_id')"
check_match "text: --by" '^ +49152B +12 .* driver1$' \
	"$("$SYNTHESIZE" few 4 12 0 &>/dev/null && "$MEMALLOC" report --by module few.tar.gz)"

"$MEMALLOC" report run.tar.gz --format folded >run.folded 2>warnings
check_eq "folded: the total" "$bytes" "$(awk '{ sum += $NF } END { print sum }' run.folded)"
check_eq "folded: a line for each stack" 300 "$(wc -l <run.folded)"
check_match "folded: root first, without offsets" \
	'^function_15_0;.*;function_2_0;function_1_1;kmalloc 49152$' "$(<run.folded)"
check "folded: a name stays one frame" grep -qF ";$ESCAPED;kmalloc " run.folded
check_match "folded: the unknown stack" '^\[unknown stack\] [0-9]+$' "$(<run.folded)"
check_match "folded: losses are told" '3 events were dropped' "$(<warnings)"

report -o run.prom
for metric in outstanding_bytes module_outstanding_bytes stack_outstanding_bytes; do
	check_eq "prometheus: $metric adds up" "$bytes" \
		"$(sum_metric "memalloc_$metric" run.prom)"
done
check_eq "prometheus: objects" "$objects" \
	"$(sum_metric memalloc_outstanding_objects run.prom)"
check_eq "prometheus: 20 stacks and other" 21 "$(grep -c '^memalloc_stack_' run.prom)"
check_eq "prometheus: no timestamps" "$(<run.prom)" \
	"$(grep -E '^#|^[a-z_]+(\{.*\})? [0-9]+$' run.prom)"
check "prometheus: losses" \
	grep -qx 'memalloc_lost_events_total{reason="stacks"} 3' run.prom
inode=$(stat -c %i run.prom)
report -t 0 -o run.prom
check "prometheus: written by rename" test "$inode" != "$(stat -c %i run.prom)"
check "prometheus: a name stays one label" \
	grep -qF 'module="a\"b;c</script>\\x0az\\x5ce\\xffé"}' run.prom
if command -v promtool >/dev/null; then
	check "prometheus: promtool accepts it" promtool check metrics <run.prom
	check "prometheus: the alert rules fire as they should" \
		promtool test rules "$SRC/tests/data/alerts.yml" >&2
else
	skip "prometheus: promtool" "promtool is not installed"
fi

report --format pprof -o run.pb.gz
check "pprof: gzip" gzip -t run.pb.gz
if command -v go >/dev/null; then
	raw=$(go tool pprof -raw run.pb.gz 2>&1)
	check_match "pprof: Go's sample types, in order" \
		'^alloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes' "$raw"
	check_eq "pprof: inuse_space" "$bytes" "$(pprof_total inuse_space run.pb.gz)"
	check_eq "pprof: inuse_objects" "$objects" "$(pprof_total inuse_objects run.pb.gz)"
	check_eq "pprof: alloc_space" "$(jq .total.alloc_bytes run.json)" \
		"$(pprof_total alloc_space run.pb.gz)"
	check_eq "pprof: alloc_objects" "$(jq .total.allocs run.json)" \
		"$(pprof_total alloc_objects run.pb.gz)"
	check_match "pprof: a name stays text" '^z\\e\\xffé' "$raw"
	check_match "pprof: losses" 'Lost events: 3' "$raw"
	"$MEMALLOC" report -l 3 few.tar.gz -o few.pb.gz
	check_match "pprof: two hosts' stacks merge by name" ' 98304B .* function_1_1$' \
		"$(go tool pprof -top -unit=B -nodefraction=0 run.pb.gz few.pb.gz 2>&1)"
else
	skip "pprof: go tool pprof" "go is not installed"
fi

tar -xzOf run.tar.gz report.json >page.json
check_eq "page: the changes add up to every interval" "$(cut -d ' ' -f 2 truth)" \
	"$(jq 'foreach .intervals[].changes as $c (0;
		. + ([$c[range(1; $c | length; 3)]] | add))' page.json)"
check_eq "page: the leak is judged" growing "$(jq -r '.stacks[1].verdict' page.json)"
"$SYNTHESIZE" noisy 1000 320 10 &>/dev/null
check_eq "page: noise is not called a leak" 1 \
	"$(tar -xzOf noisy.tar.gz report.json | grep -c '"verdict":"growing"')"
echo -n '<script>@MEMALLOC_DATA@</script>' >template.html
MEMALLOC_WEB_TEMPLATE=template.html report -o run.html
check_eq "html: the package's data, inside the page" \
	"<script>$(<page.json)"$'\n</script>' "$(<run.html)"
MEMALLOC_WEB_TEMPLATE=template.html report --module driver1 -o module.html
check_eq "html: stacks that never counted are left out" 6 "$(grep -c '"allocator":' module.html)"
check_match "html: when leaks stopped recording" '"stopped_ms":6[0-9]{3},' \
	"$(MEMALLOC_WEB_TEMPLATE=template.html "$MEMALLOC" report --format html \
		"$SRC/tests/data/recording-v1.tar.gz")"
check_eq "html: no name can end the script" 2 "$(grep -o '<' run.html | wc -l)"
MEMALLOC_WEB_TEMPLATE=missing.html check_refused "html: says how to get the page" \
	'make web' report run.tar.gz --format html

check_eq "--at, since the start" "$(sed -n 5p truth)" "$(totals run.tar.gz --at 5m)"
check_eq "--at, the nearest" "$(sed -n 2p truth)" "$(totals run.tar.gz --at 100)"
check_eq "--at, as reports print it" "$(sed -n 3p truth)" \
	"$(totals run.tar.gz --at '2026/01/31 15:43:00')"
check_eq "--at, in UTC" "$(sed -n 3p truth)" \
	"$(TZ=JST-9 totals run.tar.gz --at 2026-01-31T15:43Z)"
check_eq "--at, with a zone" "$(sed -n 3p truth)" "$(totals run.tar.gz --at 2026-01-31T16:43+01:00)"
for time in 0h3m 2m60s 179.5s 0.05h; do
	check_eq "--at $time" "$(sed -n 3p truth)" "$(totals run.tar.gz --at $time)"
done
check_eq "--module" "12 49152 12" "$(totals few.tar.gz --module driver1)"
check_refused "--at, after the end" 'covers 12.0 min from 2026-01-31 15:40:00' \
	report run.tar.gz --at 1h
check_refused "--at, before the start" 'does not reach' \
	report run.tar.gz --at '2020-01-01 00:00'
check_refused "--at, no time" 'such as 90s' report run.tar.gz --at soon
check_refused "an unknown format" 'takes text, json' report run.tar.gz --format xml
check_refused "a filter that needs tracking" 'only --module' report run.tar.gz -z 4K
check_refused "-o onto the recording" 'would replace' report run.tar.gz -o ./run.tar.gz
check_refused "-o into no folder" 'cannot write' report run.tar.gz -o no/such
check_refused "-o onto a full disk" 'cannot write' report run.tar.gz -o /dev/full
report --format json >/dev/full 2>/dev/null
check_eq "a full standard output is an error" 2 $?

"$SYNTHESIZE" early 4 2 0 &>/dev/null
"$MEMALLOC" diff early.tar.gz few.tar.gz >diff.txt
check_match "diff: what grew" '^alloc_size +8192B -> 49152B$' "$(<diff.txt)"
check_match "diff: the closing line" '\(\+40.0 KiB\); 1 grew, 0 shrank' "$(<diff.txt)"
check_match "diff: the other way" '^Nothing grew' \
	"$("$MEMALLOC" diff few.tar.gz early.tar.gz)"
check_match "diff: by owner" '^ +\+40960 +8192 +49152 +\+10  driver1$' \
	"$("$MEMALLOC" diff early.tar.gz few.tar.gz --by module)"
check_eq "diff: within one recording" 45056 \
	"$("$MEMALLOC" diff few.tar.gz --format json | jq .growth_bytes)"
check_eq "diff: --from and --to" 8192 \
	"$("$MEMALLOC" diff few.tar.gz --from 3m --to 5m --format json | jq .growth_bytes)"
check_eq "diff: the rows add up" "$((bytes - $(head -n 1 truth | cut -d ' ' -f 2)))" \
	"$("$MEMALLOC" diff run.tar.gz --format json | jq '[.rows[].growth_bytes] | add')"
tar -xzf few.tar.gz memalloc.db
sqlite3 memalloc.db "UPDATE frames SET offset = offset + 7;
	UPDATE stacks SET id = id + 100; UPDATE sites SET stack = stack + 100"
check_eq "diff: other offsets and ids still match" '[40960]' \
	"$("$MEMALLOC" diff early.tar.gz memalloc.db --format json | jq -c '[.rows[].growth_bytes]')"
sqlite3 memalloc.db "UPDATE notes SET text = 'other' WHERE name = 'comm'"
check_match "diff: warns of unlike filters" 'differ in the filter comm' \
	"$("$MEMALLOC" diff early.tar.gz memalloc.db 2>&1)"
check_refused "diff: no recording" 'takes two' diff
