# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
#
# What the cases on security and faults share.

FILES=/proc/memalloc
DEBUGFS_FILES=/sys/kernel/debug/memalloc
REPORTS="top status modules caches cgroups commands slab pages snapshot"
SETTINGS="pid children min_size max_size allocators cgroup comm cache user_pages
	owners sample_bytes sample_seed frees_of statistics depth max_stacks
	max_memory_mb unwinder top_count min_age_ms module"

# Prints all that a write could change.
describe_settings() {
	# shellcheck disable=SC2086 # one word a file
	(cd $FILES && grep -a '' $SETTINGS && grep -E '^(state|holder):' status)
}

# vmalloc names the caller of each area, and cannot name one that is unloaded.
# On the debug kernel, allocation profiling also warns of slab objects and pages
# that a module leaves behind.
check_all_memory_is_back() {
	check_no_match "no vmalloc area outlives the module" \
		'^\S+ +[0-9]+ 0x|\[memalloc\]' "$(</proc/vmallocinfo)"
	check_fails "no file outlives the module" test -e $FILES -o -e $DEBUGFS_FILES
}
