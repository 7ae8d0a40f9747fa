# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: long
# mem: 384M
#
# Tracking goes on while the OOM killer runs.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

expect_log 'Out of memory: Killed process [0-9]+ \(tail\)|Call [Tt]race:'

load_memalloc module=named_cache
insmod "$MODULES/named_cache.ko" name=survivor
while true; do
	cat $FILES/top $FILES/snapshot >/dev/null
	sleep 0.5
done &
reader=$!

for round in 1 2; do
	(
		echo 1000 >/proc/self/oom_score_adj
		# It looks for the end of a line that has none.
		exec tail /dev/zero
	) 2>/dev/null &
	wait $! 2>/dev/null
	check_match "the OOM killer ends hog $round" 'Killed process.*\(tail\)' \
		"$(new_kernel_log)"
done
kill $reader
wait

check_match "it is still tracking" '^state: +tracking' "$(<$FILES/status)"
check_match "the objects are still counted" '^alloc_count +100$' \
	"$(<$FILES/top)"
check "memalloc unloads" wait_until rmmod memalloc
check_all_memory_is_back
