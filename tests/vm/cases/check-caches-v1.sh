# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2016 # the inner shell expands these
# tags: alone host-tools
# depends: version
#
# check without cgroups, and with those of version 1.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

MEMORY=/sys/fs/cgroup/memory

check_new_file() {
	reader check --settle 0 --no-scan -t 3 -- \
		sh -c 'echo x >disk/$$; cat /proc/self/cgroup >where'
}

modprobe -q ext4
if ! { mkfs.ext4 -q /dev/vda && mkdir disk && mount /dev/vda disk; }; then
	skip "$CASE" "this kernel has no ext4"
	exit 0
fi
load_memalloc start=0
mount -t tmpfs none /sys/fs/cgroup
check_new_file
check_status "without cgroups, a new file is inconclusive" 3
check_match "and the report says why" '^Nothing was reclaimed.* own cgroup is not under' "$out"

mkdir $MEMORY
if mount -t cgroup -o memory none $MEMORY; then
	echo 1 >$MEMORY/memory.use_hierarchy
	mkdir $MEMORY/limited
	echo 1G >$MEMORY/limited/memory.limit_in_bytes
	echo $$ >$MEMORY/limited/cgroup.procs
	check_new_file
	check_status "in version 1 it is clean" 0
	check_match "the command ran below the limit" ':memory:/limited/memalloc-check\.' "$(<where)"
	check_eq "and its cgroup is gone" $MEMORY/limited "$(find $MEMORY/limited -type d)"
else
	skip "version 1" "this kernel's memory controller has none"
fi
umount disk
