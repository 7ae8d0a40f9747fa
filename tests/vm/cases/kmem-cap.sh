# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: sanitizers
#
# Rows by address stay within the memory cap, and what they drop is counted.

load_memalloc statistics=page,addresses allocators=page max_memory_mb=8
dd if=/dev/zero of=filler bs=1M count=$((60000 * PAGE >> 20)) \
	status=none
rm filler
echo stop >/proc/memalloc/control
read -r sites frames dropped < <(awk -F '[ =]' '
	function field(key,    i) {
		for (i = 2; i < NF; i += 2)
			if ($i == key)
				return $(i + 1)
	}
	$1 == "pages" { sites += field("hits") }
	$1 == "frame" { frames += $NF }
	$1 == "loss" && $3 == "address_rows" { dropped = $5 }
	END { print sites, frames, dropped }' /proc/memalloc/allocations)

check "rows are dropped" test "$dropped" -gt 0
check_eq "those kept and those dropped add up" "$sites" $((frames + dropped))
check "the cap holds" test "$(awk '$1 == "memory_bytes:" { print $2 }' \
	/proc/memalloc/status)" -le $((8 << 20))
unload_memalloc
