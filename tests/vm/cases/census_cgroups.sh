# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: version
#
# What pins dying cgroups; and removed cgroups in other reports.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

# count CAUSE: a filter for the cgroups that have it.
count() {
	echo "([.dying_cgroups[] | select(.name | test(\"$1\")).cgroups] | add // 0)"
}

echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir disk scratch
modprobe ext4 && mkfs.ext4 -qF /dev/vda && mount /dev/vda disk
mount -t tmpfs scratch scratch

fill files 200 disk
fill files 150 scratch
fill sockets 150 .
sleep 1
census --cgroups
dying=$(awk '/^nr_dying_descendants/ { print $2 }' /sys/fs/cgroup/cgroup.stat)
check_json "the causes add up to the kernel's own count" "($(count .) / $dying - 1 | fabs) < 0.05"
check_json "sockets are counted, with an example" "($(count sockets) - 150 | fabs) <= 7 and
	any(.dying_cgroups[].note; test(\"^such as /job-.*, by (TCP|UNIX).* socket:.[0-9]+.$\"))"
if [ "$KERNEL" = 7.3 ]; then
	skip "pages are counted" "this kernel moves a removed cgroup's pages to its parent"
elif ! kernel_has CONFIG_EXT4_FS; then
	check_json "so is tmpfs, which holds both folders" "($(count tmpfs) - 350 | fabs) <= 17"
	skip "page cache is counted" "this kernel has no ext4"
else
	check_json "so are page cache and tmpfs" "($(count 'page cache') - 200 | fabs) <= 10 and
		($(count tmpfs) - 150 | fabs) <= 7"
	check_json "with their files" 'any(.dying_cgroups[].note; test("by (/left-[0-9]+ on vda|block device [0-9]+:0)$"))'
	reader doctor -d 1
	check_match "doctor leads to this" '[0-9]{3} dying cgroups: memalloc census --cgroups$' "$out"
fi

load_memalloc
fill sockets 2 .
gone=/job-$filler-1
reader report --by cgroup -t 0
check_match "a removed cgroup is marked" "^$gone \(removed\)$" "$out"
reader report --cgroup "$gone" --by cgroup -t 0
check_eq "and --cgroup can name it" "0 $gone" "$status $(awk '$1 ~ /B$/ { print $4 }' <<<"$out")"
"$MEMALLOC" -d 1 --package -o kept >/dev/null 2>&1
reader report kept.tar.gz --cgroup "$gone/" --format json
check_json "in a recording too" "[.cgroups[] | [.name, .removed]] == [[\"$gone\", true]]"
reader report --cgroup /never
check_match "one that never was is still an error" '^2 .*never' "$status $err"
umount disk scratch
