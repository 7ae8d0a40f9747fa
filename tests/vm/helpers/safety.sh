# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
#
# What the cases on security and faults share.

FILES=/proc/memalloc
DEBUGFS_FILES=/sys/kernel/debug/memalloc
# Every read-only file, and snapshot. security_access holds this list against the module.
REPORTS="allocations caches cgroups commands modules pages records slab snapshot status top"

# Prints all that a write could change.
describe_settings() (
	cd $FILES || exit
	find . -type f -perm -u+w -printf '%P\n' | sort |
		grep -Evx 'control|layout|session|snapshot|peak|io|heap' | xargs grep -a '' &&
		grep -E '^(state|holder):' status
)

# vmalloc names the caller of each area, and cannot name one that is unloaded.
# On the debug kernel, allocation profiling also warns of slab objects and pages
# that a module leaves behind.
check_all_memory_is_back() {
	check_no_match "no vmalloc area outlives the module" \
		'^\S+ +[0-9]+ 0x|\[memalloc\]' "$(</proc/vmallocinfo)"
	check_fails "no file outlives the module" test -e $FILES -o -e $DEBUGFS_FILES
}
