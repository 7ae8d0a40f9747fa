#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Runs the cases that /job/cases lists, each in a shell of its own, and judges
# what each leaves behind: its exit, the loaded modules and the kernel log.

export PATH=/usr/sbin:/usr/bin HOME=/root LC_CTYPE=C.UTF-8
exec </dev/null >>/job/output 2>&1
# shellcheck source=tests/vm/lib.sh
. "$SRC/tests/vm/lib.sh"

COMPLAINTS='WARNING:|BUG:|BUG at|Oops|Call [Tt]race:|KASAN|UBSAN|INFO: task'
COMPLAINTS+='|INFO: .*(stall|lock)|general protection fault|Kernel panic'
COMPLAINTS+='|Out of memory|page allocation failure|[Bb]ad page'

# The case's process group, with whatever it left in the background.
end_processes() {
	local tries

	kill -KILL -- "-$1" 2>/dev/null || return 0
	for ((tries = 0; tries < 50; tries++)); do
		kill -0 -- "-$1" 2>/dev/null || break
		sleep 0.1
	done
}

# Newest first, so that a module goes before those it depends on.
unload_our_modules() {
	local name rest

	[ -e /proc/modules ] || return 0
	while read -r name rest; do
		[[ $rest == *\(*O*\) ]] || continue
		! grep -qsx "$name" /run/loaded || continue
		rmmod "$name" || fail "$name unloads after the case"
	done <<<"$(</proc/modules)"
}

# KCSAN's first line names both sides of a race, each with its module. The kernel
# and the fixtures have races of their own.
without_others_races() {
	sed '/BUG: KCSAN/{/\[memalloc\]/!d}'
}

judge_kernel_log() {
	local log

	dmesg -c >>/run/kernel.log
	[ -s /run/kernel.log ] || return 0
	cat /run/kernel.log >>/job/dmesg
	log=$(grep -E "$COMPLAINTS" /run/kernel.log | without_others_races |
		grep -Evf /run/expected)
	[ "$log" ] || return 0
	fail "the kernel log is clean" "$(grep -F -m 1 -B 5 -A 120 -- \
		"${log%%$'\n'*}" /run/kernel.log)"
}

run_case() {
	local script=$1 start=${EPOCHREALTIME/./} pid status tenths

	export CASE=${script##*/}
	CASE=${CASE%.sh}
	echo "$script" >>/job/started
	echo "== $CASE"
	# At fixed addresses, QEMU translates a program once and not at each run.
	echo 0 >/proc/sys/kernel/randomize_va_space
	: >/run/verdicts
	: >/run/expected
	: >/run/kernel.log
	mkdir -p "/tmp/case/$CASE"
	cd "/tmp/case/$CASE" || return
	# Job control gives the case a group, and leaves it SIGINT.
	set -m
	# shellcheck disable=SC2016 # the case's shell expands these
	bash -c '. "$SRC/tests/vm/lib.sh"; . "$0"; exit 0' "$script" &
	pid=$!
	set +m
	wait "$pid"
	status=$?
	end_processes "$pid"
	[ "$status" = 0 ] || fail "the case runs to its end" "status $status"
	if [ ! -s /run/verdicts ] && [[ $script == "$SRC"/tests/vm/cases/* ]]; then
		fail "the case gives a verdict"
	fi
	unload_our_modules
	judge_kernel_log
	[ ! -s /run/verdicts ] || echo "$(</run/verdicts)" >>/job/verdicts
	tenths=$(((${EPOCHREALTIME/./} - start) / 100000))
	# Under -icount the clock jumps whenever the guest is idle.
	[ "$ICOUNT" ] || echo "-- $CASE took $((tenths / 10)).$((tenths % 10)) s"
	echo "$script" >>/job/finished
}

mapfile -t scripts </job/cases
if [ $$ = 1 ] && grep -qE '^# tags:.* systemd\b' "${scripts[0]}"; then
	exec bash "$SRC/tests/vm/guest/systemd.sh"
fi
dmesg -c >/job/boot.log
# The host sends an NMI to a guest that hangs. Have the panic list the tasks,
# memory and other CPUs, and repeat the log, of which the console saw little.
sysctl=/proc/sys/kernel
[ ! -e $sysctl/unknown_nmi_panic ] || echo 1 >$sysctl/unknown_nmi_panic
[ ! -e $sysctl/panic_print ] || echo $((0x63)) >$sysctl/panic_print
! kernel_has CONFIG_KCSAN || echo on >/sys/kernel/debug/kcsan
for script in "${scripts[@]}"; do
	run_case "$script"
done
busybox poweroff -f
