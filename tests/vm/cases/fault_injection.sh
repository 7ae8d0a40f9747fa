# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: debug alone
#
# Makes each allocation fail in turn: in loading, in starting, in changing a
# filter and in taking each report.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

FAIL_NTH=$PROGRAMS/fail_nth

# Slab alone: a vmalloc() fails by its descriptors, not once for each page.
echo N >/sys/kernel/debug/failslab/ignore-gfp-wait
echo 0 >/sys/kernel/debug/failslab/verbose
# The kernel reports some of the failures that it is made to suffer.
expect_log 'vmalloc error|page allocation failure|Call Trace:'
# So does its loader, which allocates a little more in some loads than in others.
expect_log 'WARNING: .* at kernel/jump_label\.c'

# What the kernel allocates for any open and write, before memalloc has a part.
outcome=$("$FAIL_NTH" 1000000 write /dev/null x)
check_match "the kernel counts allocations" '^counted [1-9][0-9]*: Success$' \
	"$outcome" || exit 0
OPENING=${outcome//[^0-9]/}
STRIDE=$(by_length 16 1 1)

# sweep NAME FIRST UNDO OPERATION...: fail the operation's allocations from the
# FIRST on, until it makes no more. UNDO follows each attempt. A short run tries
# the first few, and then a sample.
sweep() {
	local name=$1 undo=$3 nth=$2 outcome injected=0 refused=0

	shift 3
	while outcome=$("$FAIL_NTH" "$nth" "$@"); do
		$undo || break
		[[ $outcome == injected* ]] || break
		[[ $outcome == *Success ]] || refused=$((refused + 1))
		injected=$((injected + 1))
		nth=$((nth + (injected < 4 ? 1 : STRIDE)))
		progress "$name, allocation $nth"
	done
	name+=": $injected failures, $refused passed on"
	check_match "$name" '^counted [0-9]+: Success$' "$outcome"
	check "and some were refused" test $refused -gt 0
}

unload_if_loaded() {
	[ ! -e /sys/module/memalloc ] || rmmod memalloc
	[ ! -e $FILES ]
}

go_idle() {
	echo stop >$FILES/control
	echo reset >$FILES/control
} 2>/dev/null

cp "$MEMALLOC_MODULE" .
# A bad parameter ends a load before any of the module's set-up, so what such a
# load allocates is the kernel's loader's.
loader=$("$FAIL_NTH" 1000000 load memalloc.ko start=perhaps)
sweep loading $((${loader//[^0-9]/} + 1)) unload_if_loaded load memalloc.ko start=0
check_all_memory_is_back

# A small cap makes each table of few blocks.
load_memalloc start=0 statistics=slab,page max_memory_mb=8
sweep starting $((OPENING + 1)) go_idle write $FILES/control start

echo start >$FILES/control
insmod "$MODULES/named_cache.ko" name=witness
sweep "setting a pid" $((OPENING + 1)) true write $FILES/pid $$
sweep "setting a cgroup" $((OPENING + 1)) true write $FILES/cgroup /
for name in $REPORTS; do
	sweep "reading $name" $((OPENING + 1)) true read "$FILES/$name"
done
echo named_cache >$FILES/module
check_match "the accounts are still right" '^alloc_count +100$' "$(<$FILES/top)"
unload_memalloc
check_all_memory_is_back
