# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
#
# Hunts that failed with other tools, each solved as a user would.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

load_hunts

# One kmalloc cache grows, on a host that may not be rebooted.
echo flood >"$HUNTS/drip"
reader doctor -d 2
check_match "doctor finds the module" '^Module: can be loaded' "$out"
next=${out##*Next: memalloc }
check_match "doctor names the growing cache" \
	'^leaks --cache kmalloc-.*(2k|2048)$' "$next"
load_memalloc start=0
# shellcheck disable=SC2086 # the words of a command
reader $next -d 2 --settle 0
check_status "its next command finds a leak" 1
check_match "in the right function" '^owner +hunt_large\+' \
	"$(block 'Top 1 stack')"
check_no_match "among that cache's stacks alone" \
	'^cache ' "$(grep -Ev '^cache +kmalloc-[^ ]*(2k|2048)( |$)' <<<"$out")"
# KASAN holds freed objects back, and /proc counts them as growth.
kernel_has CONFIG_KASAN && least=50 || least=90
check_eq "and gains nearly all that /proc/slabinfo does" 1 "$(awk -v least="$least" '
	function bytes(number, unit) { return number * (index(unit, "MiB") ? 1024 : 1) }
	/slabinfo/ { print (100 * bytes($(NF - 5), $(NF - 4)) >= least * bytes($(NF - 2), $(NF - 1))) }
	' <<<"$out")"

# All at once: pages that /proc/meminfo does not show, buffers that an innocent
# function allocates, growth that levels off, and memory that is only in use.
echo none >"$HUNTS/drip"
"$MEMALLOC" leaks -d 4 --settle 0 -t 20 --module hunts >background.out \
	2>background.err &
reader_pid=$!
wait_until grep -qs '^state: *tracking' /proc/memalloc/status
echo ring receive pool replace >"$HUNTS/drip"
end_reader
check_status "leaks finds the leaks among them" 1
check_eq "lost pages rank first, and grow" "page growing" \
	"$(field allocator 'Top 1 stack') $(field verdict hunt_refill_ring)"
check_eq "buffers grow" growing "$(field verdict hunt_receive)"
check_match "though three in four are freed" '^7[3-6]\.' \
	"$(field share_freed hunt_receive)"
check_match "by a consumer that is named" "^hunt_consume\+" \
	"$(field freed_by hunt_receive)"
check_eq "a pool levels off" "levelled off 16" \
	"$(field verdict hunt_pool) $(field alloc_count hunt_pool)"
check_eq "replaced memory is churn" churn "$(field verdict hunt_replace)"

echo receive >"$HUNTS/drip"
reader -d 2 --frees-of hunt_receive --module hunts
check_match "--frees-of names the consumer too" '^hunt_consume\+' \
	"$(field freed_by hunt_receive)"

echo none >"$HUNTS/drip"
if kernel_has CONFIG_PROC_KCORE && kernel_has CONFIG_DEBUG_INFO_BTF; then
	echo receive 12000 >"$HUNTS/run"
	reader check -n 6 --settle 0 -- sh -c "echo receive 40 >$HUNTS/run"
	check_eq "what the members of a long list point to has the list's holder too" \
		"module hunts, module hunts" "$(field holder 'Top 1 stack'), $(field holder 'Top 2 stack')"
else
	skip "a long list has a holder" "this kernel has no /proc/kcore, or no BTF"
fi

reader -i 60 --by module --allocators page --no-user-pages --kernel -- \
	bash -c "echo ring 3 >$HUNTS/run"
check_match "pages are summed by module, bulk allocations included" \
	"^ +$((3 * 64 * PAGE))B +192 +0B  hunts$" "$out"
