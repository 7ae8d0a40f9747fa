# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools alone
# depends: nothing
#
# Asked about cgroups, leaks counts their user memory too.
# shellcheck source=tests/vm/helpers/doctor.sh
. "$SRC/tests/vm/helpers/doctor.sh"

# The verdict and the MiB of growth of /web.
row() {
	awk '$NF == "/web" && $2 ~ /B$/ { print $1, int($2 / 1048576) }' <<<"$out"
}

echo +memory >$CGROUPS/cgroup.subtree_control
load_memalloc start=0
start web "$HOLD" anonymous 1 drip
reader leaks -d 3 --settle 0 --by cgroup
check_match "--by cgroup shows a container's anonymous memory" '^growing [1-9][0-9]+$' "$(row)"
reader leaks -d 3 --settle 0 --cgroup /web --format json
check_eq "so does --cgroup" "growing true" \
	"$(jq -r '.stacks[0].trend | "\(.verdict) \(.growth_bytes > 1e7)"' <<<"$out")"
reader leaks -d 2 --settle 0 --by cgroup --no-user-pages
check_no_match "--no-user-pages leaves it out" '[0-9]{7}B  /web$' "$out"
stop_all

if ! kernel_has CONFIG_EXT4_FS; then
	skip "page cache is no leak" "this kernel has no ext4"
	exit 0
fi
mkdir disk && mkfs.ext4 -q /dev/vda && mount /dev/vda disk
start web sh -c 'cd disk; echo held; exec >log; while :; do printf %100000s; sleep 0.1; done'
reader leaks -d 4 --settle 0 --cgroup /web --by cgroup
echo "$out" >"$OUT/page-cache.txt"
check_match "page cache is no leak" '^[03] reclaimable +[0-9]{7,}B  /web$' \
	"$status $(grep -m 1 ' /web$' <<<"$out")"
stop_all
umount disk
