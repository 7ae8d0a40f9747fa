# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: preemption
# parallel: yes
# gate: 6.1
# After real kernel work, no record is left for memory that is in fact free.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

needs_function_hooks
load_with_unwinder top=0
tracker=$(awk '$3 == "memalloc_tracker" { print $1 }' /proc/kallsyms)
if [ -z "$tracker" ]; then
	skip "records match the kernel" "kallsyms has no data symbols"
	exit 0
fi
insmod "$MODULES/audit.ko" "tracker=0x$tracker"

# Each does a fixed amount of work: TCP, files, forks, pipes, mappings, signals.
check "stress-ng runs" stress-ng --quiet --temp-path . \
	--sock 1 --sock-ops 3 --open 1 --open-ops 1000 --dentry 1 --dentry-ops 1000 \
	--fork 1 --fork-ops 60 --pthread 1 --pthread-ops 60 --pipe 1 --pipe-ops 500 \
	--mmap 1 --mmap-bytes 4M --mmap-ops 3 --hdd 1 --hdd-bytes 4M --hdd-ops 100 \
	--sigsegv 1 --sigsegv-ops 200 --udp 1 --udp-ops 1000 --timeout 100
echo 1 >/proc/sys/vm/compact_memory
put control stop
echo 3 >/proc/sys/vm/drop_caches

# A page's count reaches zero a little before its free, so ask until it settles.
is_settled() {
	read -r checked free </sys/module/audit/parameters/result
	[ "$free" = 0 ]
}
wait_until is_settled
check "there are records to check" test "$checked" -gt 100
check_eq "no record is of free memory" 0 "$free" || dmesg | grep -m 20 audit:

cat $FILES/caches >caches
check_no_match "no cache holds more records than slabinfo has objects" ' over ' "$(awk '
	FILENAME == "/proc/slabinfo" { active[$1] = $2; next }
	$3 in active { print $3, $2, ($2 > active[$3] ? "over" : "within"), active[$3] }
	' /proc/slabinfo caches)"
check_eq "no address was reused with its record still there" 0 "$(status_of lost_missed_frees)"
check_eq "everything fitted" "0 0" "$(status_of lost_objects) $(status_of lost_stacks)"
check_unwinder
grep -E '^(unwind|lost_missed_calls)' $FILES/status
rmmod audit
