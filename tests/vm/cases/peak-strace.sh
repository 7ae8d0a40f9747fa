# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: nothing
# limit: 400
#
# "memalloc peak" agrees with strace on a real compile, and follows "make -j".
# shellcheck source=tests/vm/helpers/strace.sh
. "$SRC/tests/vm/helpers/strace.sh"

compile=(gcc -O2 -D_GNU_SOURCE -c "$SRC/tests/fixtures/programs/peak_maps.c")
trace_mappings compile "${compile[@]}"
want=$(strace_total compile)
"$MEMALLOC" peak -- "${compile[@]}" 2>report
cat report
read -r _ got _ < <(tail -n 1 report)
echo "strace: $want kB"
check "the total is within 1% of strace's" \
	test $((got * 100)) -ge $((want * 99)) -a \
	$((got * 100)) -le $((want * 101)) -a "$want" -gt 10000
check_match "cc1 is the largest" ' cc1$' "$(sed -n 2p report)"
check "the reader unloads the module" test ! -e /proc/memalloc

cp "$PROGRAMS/peak_maps" .
printf 'all: %s\njob%%:\n\t@./peak_maps flash\n' "$(echo job{1..200})" >Makefile
"$MEMALLOC" peak -- make -j 16 2>report
check_eq "each of make's 200 jobs has its row" 200 \
	"$(grep -Ec '^ *[0-9]+ +102400 .* peak_maps$' report)"
