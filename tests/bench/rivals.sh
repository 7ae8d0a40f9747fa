#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Prints what memalloc and the kernel's own leak finders each add to the loads,
# over the same kernel with all of them off. Each takes a boot.
set -euo pipefail

HERE=$(dirname "$0")
RUNS=$(mktemp -d)
trap 'rm -r "$RUNS"' EXIT

# boot ARGUMENT: of the kernel's command line, or none.
boot() {
	mkdir "$RUNS/boot$1"
	KERNEL=kmemleak APPEND=$1 RIVAL=$1 GUEST_ENV=RIVAL RESULTS=$RUNS/boot$1 \
		"$HERE/run.sh" "$HERE/rivals-guest.sh" >&2
}

# show NAME FILE
show() {
	paste "$RUNS/boot/out/booted" "$2" | awk -v name="$1" '
		NR == 1 { printf "%-28s kmalloc +%d", name, $4 - $2 }
		NR > 1 { printf "  %s %+.1f%%", $1, 100 * ($4 / $2 - 1) }
		END { print "" }'
}

boot ''
show memalloc "$RUNS/boot/out/memalloc"
for rival in page_owner=on slub_debug=U kmemleak=on sysctl.vm.mem_profiling=1; do
	boot $rival
	show $rival "$RUNS/boot$rival/out/booted"
done
