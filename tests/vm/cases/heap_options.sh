# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch page-size
# gate: 6.1
# limit: 300
#
# Under each heap option, a program can still fork, exec and start threads.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0
while read -ra options; do
	progress "${options[*]}"
	rm -f result
	"$MEMALLOC" -i 60 "${options[@]}" -- "$PROGRAMS/heap_offspring" >report 2>errors
	check_eq "with ${options[*]}" "0 threads: 2, forked: 0, executed: 0" \
		"$? $(<result)$(grep -v ^Package: errors)"
done <<EOF
--sample-bytes 512K
--sample-bytes 1
--sample-bytes 512K --uprobes
--uprobes
--min-size 64 --max-size 4K --min-age 1
--max-memory 8M --children --package
--wrappers churn --sort temporaries
EOF
