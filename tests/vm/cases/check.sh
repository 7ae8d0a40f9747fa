# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
# limit: 300
#
# memalloc check: a leak, a clean command, lost events and an error.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

reader check -- false
check_refusal "a failing command is an error" 'status 1 in run 1'

load_memalloc start=0
load_hunts
small=$(slot_size kmalloc-32)

reader check --settle 0 -- bash -c "echo small 1 >$HUNTS/run"
check_status "one small object a run is a leak" 1
check_match "it is the only one" \
	"^Leak: $small B a run, from hunt_small.* high; 10 of 10 runs left memory there\. Next: [^:]*$" \
	"$(lead)"
check_eq "and is measured" "${small}B in 1 allocations" \
	"$(field per_run hunt_small)"

reader check -- "$PROGRAMS/chores" .
check_status "forking, writing files and using sockets is clean" 0

reader check -n 3 --warm-up 0 --settle 0 --max-memory 6M --module kernel -- \
	bash -c "echo record 70000 >$HUNTS/run"
check_status "lost events are inconclusive, never clean" 3
