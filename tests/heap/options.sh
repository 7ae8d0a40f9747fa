# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Under each heap option, a program can still fork, exec and start threads.

while read -ra options; do
	rm -f result
	"$MEMALLOC" -i 60 "${WAY[@]}" "${options[@]}" -- "$PROGRAMS/heap_offspring" >report 2>errors
	check_eq "with ${options[*]}" "0 threads: 2, forked: 0, executed: 0" \
		"$? $(<result)$(grep -v ^Package: errors)"
done <<EOF
--sample-bytes 512K
--sample-bytes 1
--min-size 64 --max-size 4K --min-age 1
--max-memory 8M --children --package
--wrappers churn --sort temporaries
EOF
