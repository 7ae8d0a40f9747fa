# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
#
# For the cases on a host, or in a cgroup, that is short of memory.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

MIB=$((1024 * 1024))
BYSTANDERS=()

# meminfo KEY: in bytes.
meminfo() {
	echo $(($(awk -v key="$1:" '$1 == key { print $2 }' /proc/meminfo) * 1024))
}

oom_kills() {
	awk '$1 == "oom_kill" { print $2 }' /proc/vmstat
}

# Without large reserves, the OOM killer runs soon after MemAvailable reaches 0.
shrink_reserves() {
	local huge=/sys/kernel/mm/transparent_hugepage/enabled
	local kept=/proc/sys/vm/percpu_pagelist_high_fraction

	[ ! -e $huge ] || echo never >$huge
	echo 4096 >/proc/sys/vm/min_free_kbytes
	echo 0 >/proc/sys/vm/watermark_boost_factor
	# MemAvailable leaves out the free pages that CPUs keep, which can be tens of MiB.
	[ ! -e $kept ] || echo 10000 >$kept
	echo 1 >/proc/sys/vm/overcommit_memory
}

# leave_available BYTES: one more bystander takes the rest.
leave_available() {
	: >occupy.out
	"$PROGRAMS/occupy" $(($1 / 1024)) >occupy.out &
	BYSTANDERS+=($!)
	wait_until test -s occupy.out || fail "a bystander fills the host"
}

end_bystanders() {
	kill "${BYSTANDERS[@]}"
	wait "${BYSTANDERS[@]}" 2>/dev/null
	BYSTANDERS=()
}

# The command that the report in out advises, under a blind spot.
advised_by() {
	sed -n "s/^Blind spot: $1: .*Sampl[a-z ]*: //p" <<<"$out" | tail -n 1
}
