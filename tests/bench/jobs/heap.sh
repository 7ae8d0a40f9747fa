# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2153 # LOADS is from run.sh
# tags: host-tools
# limit: 600
#
# What a malloc() and free() cost under the heap tracker and, on 6.1, under
# bcc's memleak. LOADS=heap leaves bcc out. "no-stacks" filters the block out, and
# "libdw-unwinding" is what copied stacks would cost on top of that.

export MEMALLOC_DEBUG_PATH=/nonexistent

# measure_pair NAME [TRACKER...]: time the load with the tracker attached.
measure_pair() {
	local name=$1 output cost tracker

	shift
	if [ $# -gt 0 ]; then
		exec {output}< <(exec "$@" 2>start.log)
		tracker=$!
		read -r -u "$output" || fail "$name starts" "$(tail start.log)"
		# memleak greets before it attaches; both then sleep.
		wait_until is_asleep "$tracker"
	fi
	echo >&"${LOAD[1]}"
	read -r -u "${LOAD[0]}" cost
	echo "$name $cost" | tee -a "$OUT/heap"
	[ $# -gt 0 ] || return 0
	kill "$tracker"
	cat <&"$output" >"$name.report"
	wait "$tracker"
}

is_asleep() {
	sleep 1
	grep -Eq 'sleep|poll|select' "/proc/$1/wchan"
}

coproc LOAD { exec "$BENCH_PROGRAMS/heap_load" 10; }
load_memalloc start=0
echo "Instructions for a malloc(128) and free(), in a stack of 16 frames."
measure_pair untraced
measure_pair memalloc "$MEMALLOC" -i 60 -p "$LOAD_PID"
check_match "no event was lost" 'Lost events: 0\.$' "$(<memalloc.report)"
measure_pair sampled "$MEMALLOC" -i 60 --sample-bytes 512K -p "$LOAD_PID"
measure_pair no-stacks "$MEMALLOC" -i 60 -z 4096 -p "$LOAD_PID"
echo "libdw-unwinding $("$BENCH_PROGRAMS/copied_stack" 10)"
if [ "$KERNEL" = 6.1 ] && [ "${LOADS-}" != heap ]; then
	ln -sfn "$KERNEL_DIR"/root/usr/src/*-common \
		"/lib/modules/$(uname -r)/source"
	PYTHONUNBUFFERED=1 measure_pair bcc memleak-bpfcc -p "$LOAD_PID" 1000000
fi
