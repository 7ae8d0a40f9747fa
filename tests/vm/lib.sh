# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# What a guest case calls. docs/testing.md describes cases and their variables.
# Verdicts go to a file, so they count in subshells and pipelines too.
#
# A command that breaks tends to print nothing, so no check passes on blank text.

verdict() {
	echo "$1 $CASE: ${2//$'\n'/ }" >>/run/verdicts
	printf '%-4s %s\n' "$1" "$2" >>/job/output
}

# pass NAME
pass() {
	verdict ok "$1"
}

# fail NAME [DETAIL...]
fail() {
	verdict FAIL "$1"
	shift
	[ $# = 0 ] || printf '%s\n' "$@" | sed 's/^/     | /' >>/job/output
	return 1
}

# skip NAME WHY
skip() {
	verdict skip "$1 (${2:?a skip needs a reason})"
}

is_blank() {
	[[ $1 != *[![:space:]]* ]]
}

# check NAME COMMAND...: the command succeeds.
check() {
	if [ $# -gt 1 ] && "${@:2}"; then
		pass "$1"
	else
		fail "$1" "status $? from: ${*:2}"
	fi
}

# check_fails NAME COMMAND...: the command runs, and fails without a signal.
check_fails() {
	"${@:2}"
	case $? in
	0 | 12[6-9] | 1[3-8]?) fail "$1" "status $? from: ${*:2}" ;;
	*) pass "$1" ;;
	esac
}

# check_eq NAME WANT GOT
check_eq() {
	if [ $# = 3 ] && ! is_blank "$2" && [ "$2" = "$3" ]; then
		pass "$1"
	else
		fail "$1" "want: $2" "got:  ${*:3}"
	fi
}

# check_match NAME REGEX TEXT: some line of TEXT matches the extended REGEX.
check_match() {
	if [ "$2" ] && ! is_blank "$3" && grep -Eq -- "$2" <<<"$3"; then
		pass "$1"
	else
		fail "$1" "no line matches: $2" "$(head -n 60 <<<"$3")"
	fi
}

# check_no_match NAME REGEX TEXT: TEXT has lines, and none matches.
check_no_match() {
	local found

	! is_blank "$3" || fail "$1" "there is no text to search" || return
	found=$(grep -aE -m 20 -- "$2" <<<"$3")
	case $? in
	1) pass "$1" ;;
	*) fail "$1" "lines match: $2" "$found" ;;
	esac
}

# check_empty NAME FILE: the file can be read, and is blank.
check_empty() {
	local text

	if text=$(cat "$2") && is_blank "$text"; then
		pass "$1"
	else
		fail "$1" "$2 is not empty:" "$(head -n 60 <<<"$text")"
	fi
}

# by_length SHORT USUAL SOAK: print the one for this run.
by_length() {
	case $LENGTH in
	short) echo "$1" ;;
	soak) echo "$3" ;;
	*) echo "$2" ;;
	esac
}

# wait_until COMMAND...: poll until the command succeeds, for 30 s or more.
wait_until() {
	local tries

	for ((tries = 0; tries < 300; tries++)); do
		"$@" && return
		sleep 0.1
	done
	return 1
}

# progress TEXT: the case's time limit starts again. A hang shows the last TEXT.
progress() {
	echo "$1" >>/job/progress
}

# ask_qemu COMMAND: send it to the monitor. The answer is not waited for.
ask_qemu() {
	echo "$1" >/job/ask.new && mv /job/ask.new /job/ask &&
		wait_until test ! -e /job/ask
}

# expect_log REGEX: kernel complaints that match are part of this case.
expect_log() {
	echo "$1" >>/run/expected
}

# expect_loaded MODULE...: they cannot be unloaded after this case, which must be tagged "alone".
expect_loaded() {
	printf '%s\n' "$@" >>/run/loaded
}

# new_kernel_log: print what the kernel has logged since the last call.
new_kernel_log() {
	dmesg -c | tee -a /run/kernel.log
}

# kernel_has CONFIG_NAME: the option is built in, or is a module.
kernel_has() {
	grep -q "^$1=[ym]" "$KERNEL_DIR/config"
}

# kernel_is_before VERSION
kernel_is_before() {
	! printf '%s\n' "$1" "$(uname -r)" | sort -CV
}

# Guests run programs at fixed addresses, which is faster, unless a case asks.
randomize_addresses() {
	echo 2 >/proc/sys/kernel/randomize_va_space
}

# An arm64 guest has no getconf.
# shellcheck disable=SC2034 # The cases read it.
PAGE=$(awk '$1 == "KernelPageSize:" { print $2 * 1024; exit }' /proc/self/smaps)

# slot_size CACHE: the bytes that one object takes, with any debugging fields.
slot_size() {
	local cache=$1

	# SLAB has no folder in sysfs.
	if [ ! -d /sys/kernel/slab ]; then
		awk -v cache="$cache" '$1 == cache { print $4 }' /proc/slabinfo
		return
	fi
	# Where DMA needs it, the small kmalloc caches are left out.
	[[ $cache != kmalloc-* || -e /sys/kernel/slab/$cache ]] || cache=kmalloc-128
	echo "$(<"/sys/kernel/slab/$cache/slab_size")"
}

# load_memalloc [PARAMETER...]: load the module, or fail and end the case.
load_memalloc() {
	insmod "$MEMALLOC_MODULE" "$@" && return
	fail "memalloc loads with '$*'" "$(dmesg | tail -n 10)"
	exit 0
}

unload_memalloc() {
	rmmod memalloc || fail "memalloc unloads"
}

# A misspelt helper would otherwise be a check that never ran.
command_not_found_handle() {
	fail "the command '$1' exists"
	return 127
}
