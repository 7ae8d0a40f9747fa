# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2034 # the cases read these variables
#
# For cases that drive the reader against the fixture module "hunts".

HUNTS=/sys/module/hunts/parameters

load_hunts() {
	insmod "$MODULES/hunts.ko" && return
	fail "the fixture loads"
	exit 0
}

# reader ARGUMENT...: run it, and set status, out and err.
reader() {
	"$MEMALLOC" "$@" >reader.out 2>reader.err
	status=$? out=$(<reader.out) err=$(<reader.err)
}

# start_reader ARGUMENT...: run the main command in the background, and return
# once it is tracking. Sets reader_pid.
start_reader() {
	: >background.out
	"$MEMALLOC" "$@" >background.out 2>background.err &
	reader_pid=$!
	wait_until test -s background.out || fail "the reader starts: $*" \
		"$(<background.err)"
}

# end_reader [SIGNAL]: wait for it, and set status, out and err.
# shellcheck disable=SC2120
end_reader() {
	[ $# = 0 ] || kill "-$1" "$reader_pid"
	wait "$reader_pid"
	status=$? out=$(<background.out) err=$(<background.err)
}

# block REGEX: in out, the last stack's block that has a matching line.
block() {
	awk -v RS= -v pattern="$1" '$0 ~ pattern && /stack_info:/ { last = $0 }
		END { print last }' <<<"$out"
}

# field NAME REGEX: that field of that block.
field() {
	block "$2" | sed -n "s/^$1  *//p"
}

# The lines above the first empty one, joined.
lead() {
	local lines=${out%%$'\n\n'*}

	echo "${lines//$'\n'/ }"
}

# check_status NAME WANT: the reader's status, with its output if that is wrong.
check_status() {
	if [ "$status" = "$2" ]; then
		pass "$1"
	else
		fail "$1" "status $status, not $2" "$err" "$(head -n 90 <<<"$out")"
	fi
}

# check_refusal NAME REGEX: status 2, one matching line, and nothing loaded.
check_refusal() {
	if [[ $status = 2 && $err =~ ^memalloc:\ .*$2 && $err != *$'\n'* &&
		! -e /sys/module/memalloc ]]; then
		pass "$1"
	else
		fail "$1" "status $status" "$err" "$(grep memalloc /proc/modules)"
	fi
}

# check_ending NAME: status 0, a last report, silence, and nothing loaded.
check_ending() {
	if [[ $status = 0 && ${out##*$'\n'} = Outstanding:* && -z $err &&
		! -e /sys/module/memalloc ]]; then
		pass "$1"
	else
		fail "$1" "status $status" "$err" "${out##*$'\n'}" \
			"$(grep memalloc /proc/modules)"
	fi
}
