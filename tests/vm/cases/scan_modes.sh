# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone host-tools
# depends: nothing
# limit: 300
#
# A scan in leaks, in every format, and when it cannot prove all or go on.
# shellcheck source=tests/vm/helpers/scan.sh
. "$SRC/tests/vm/helpers/scan.sh"

insmod "$MODULES/strays.ko"
reader leaks --scan -- true
check_refusal "a heap is not scanned" '--scan is for kernel memory'
reader check --repeat 1 --no-scan -- true
check_refusal "one run is too few without a scan" 'need a scan, so leave out --no-scan'
scan check --repeat 1 -- true
check_match "a sound command is clean" '^0 Clean: no object is lost' "$status $out"

reader leaks -d 2 --settle 0 --no-scan --kernel -- sh -c "while sleep 0.1; do echo held_list 1 >$ADD; done"
check_match "leaks suggests a scan" '^Next: leave out --no-scan' "$out"

echo 2 >/proc/sys/kernel/kptr_restrict
scan_to_json leaks -d 3 --settle 0 --kernel -t 2 -- \
	sh -c "echo lost_slab 9 >$ADD; while sleep 0.1; do echo held_list 4 >$ADD; done"
echo 0 >/proc/sys/kernel/kptr_restrict
# A word that is left over may hide some of the nine.
lost=$(field lost_count 'Top 1 stack')
bytes=$((256 * lost))
check_eq "a few lost objects rank above what grows" "1 ${bytes}B lost" \
	"$status $(field lost_size 'Top 1 stack') $(field verdict 'Top 1 stack')"
check_eq "whose holder is named, though addresses are hidden" "0 strays_list [strays]" \
	"$(field lost_count make_held_list) $(field held_by make_held_list)"
reader report scan.tar.gz
check_eq "the package's text has both" "${bytes}B strays_list [strays]" \
	"$(field lost_size 'Top 1 stack') $(field held_by make_held_list)"
reader report scan.tar.gz --by module
check_match "and by module" " ${bytes}B +$lost  strays$" "$out"
reader report scan.tar.gz --format folded
check_match "folded has a frame for it" "make_lost_slab.*;.lost. $bytes$" "$out"
reader report scan.tar.gz --format prometheus
check_match "Prometheus has a metric" \
	'^memalloc_stack_lost_size_bytes.*make_lost_slab.*held_by=".*"} '"$bytes$" "$out"
check_match "pprof has a sample type" lost_space \
	"$("$MEMALLOC" report scan.tar.gz --format pprof | gzip -d | strings)"
check_eq "and the page has its data" "[[$bytes,$lost,true]]" "$(tar -xzOf scan.tar.gz report.json |
	jq -c '[.stacks[] | select(.lost_size > 0) | [.lost_size, .lost_count, has("held_by")]]')"

scan leaks -d 1 --settle 0 -t 1 --sample-bytes 4K --kernel -- \
	sh -c "echo lost_slab 1000 >$ADD; sleep 5"
check_match "with sampling it says what it cannot prove" '^Not proved: only the sampled' "$out"
check_match "and counts no more than it saw" '^[0-9]{2}$' "$(field lost_count make_lost_slab)"

"$MEMALLOC" check --scan -l 0 --repeat 1 -- sh -c "echo lost_cycle 9 >$ADD" >report.txt 2>log &
while kill -0 $! && ! grep -qs 'pass 1 has' log; do sleep 0.1; done
kill -INT $!
wait $!
check_match "Ctrl+C gives what is known, with status 3" '^3 .*proves nothing' \
	"$? $(grep interrupted report.txt)"

echo confidentiality >/sys/kernel/security/lockdown
reader check --scan -- touch ran
check_refusal "a host that cannot be scanned is refused" 'confidentiality lockdown'
check "before the command has run" test ! -e ran
