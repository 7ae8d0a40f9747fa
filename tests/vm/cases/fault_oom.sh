# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: preemption
# mem: 384M
#
# Tracking goes on while the OOM killer runs.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

expect_log 'Out of memory: Killed process [0-9]+ \(busybox\)|Call [Tt]race:'
# The hog can ask for one more page before it dies.
expect_log 'busybox: page allocation failure: order:0, .*GFP_HIGHUSER_MOVABLE'

load_memalloc module=named_cache statistics=slab,page
insmod "$MODULES/named_cache.ko" name=survivor
# Run from tmpfs. While reclaim can evict a running program, the guest may thrash
# for minutes instead of killing.
cp /bin/busybox .
echo 1 >/proc/sys/vm/overcommit_memory
./busybox sh -c "while :; do ./busybox cat $FILES/top $FILES/snapshot \
	$FILES/allocations
	./busybox sleep 0.5; done" >/dev/null &
reader=$!

for round in 1 2; do
	(
		echo 1000 >/proc/self/oom_score_adj
		exec ./busybox dd if=/dev/zero of=/dev/null bs=1024M count=1
	) 2>/dev/null &
	wait $! 2>/dev/null
	check_match "the OOM killer ends hog $round" 'Killed process.*\(busybox\)' \
		"$(new_kernel_log)"
done
kill $reader
wait

check_match "it is still tracking" '^state: +tracking' "$(<$FILES/status)"
check_match "the objects are still counted" '^alloc_count +100$' \
	"$(<$FILES/top)"
check "memalloc unloads" wait_until rmmod memalloc
check_all_memory_is_back
