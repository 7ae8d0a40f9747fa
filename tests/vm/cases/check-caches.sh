# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2016 # the inner shells expand these
# gate: 6.1
# tags: alone host-tools
# depends: version
# limit: 300
#
# check reclaims what its command has cached, and nothing else. The command stays
# under the reader's limits, and no cgroup is left.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

CGROUPS=/sys/fs/cgroup

brief_check() {
	progress "check $*"
	reader check --settle 0 -t 3 "$@"
}

cached_bytes() {
	fincore -nbo RES disk/bystander | xargs
}

# check_harmless NAME STATUS
check_harmless() {
	check_status "$1" "$2"
	check_eq "another's cache is whole, and no cgroup is left" "4194304 0" \
		"$(cached_bytes) $(find $CGROUPS -name 'memalloc-check.*' | wc -l)"
}

if ! modprobe -qna ext4 dummy; then
	skip "$CASE" "this kernel lacks the module ext4 or dummy"
	exit 0
fi
modprobe ext4 && mkfs.ext4 -q /dev/vda && mkdir disk && mount /dev/vda disk
head -c 4M /dev/zero >disk/bystander
load_memalloc start=0

brief_check -- sh -c 'echo x >disk/$$'
check_harmless "a command that makes a file is clean" 0
check_eq "the root's controllers are as they were" "[]" "[$(<$CGROUPS/cgroup.subtree_control)]"

brief_check --cache dentry -- sh -c ': >$$'
check_status "the dentries that tmpfs pins are a leak" 1

{ reader check -- sh -c 'kill -KILL $PPID'; } 2>/dev/null
check_eq "a reader that is killed leaves its cgroup" 1 \
	"$(find $CGROUPS -name 'memalloc-check.*' | wc -l)"
mkfs.ext4 -q /dev/vdb && mkdir other
brief_check -- sh -c 'mount /dev/vdb other && echo x >other/$$ && umount other'
check_harmless "the next one removes it, and a mount is clean" 0

mkdir $CGROUPS/{session,daemon}
echo +pids >$CGROUPS/cgroup.subtree_control
echo 500 >$CGROUPS/session/pids.max
echo $$ >$CGROUPS/session/cgroup.procs
# As udev would, a process of another cgroup looks at each device that is made.
mkfifo asked seen
(
	echo $BASHPID >$CGROUPS/daemon/cgroup.procs
	while read -r device <asked; do
		read -r _ <"/sys/class/net/$device/mtu"
		echo >seen
	done
) &
daemon=$!
brief_check -- sh -ec 'modprobe dummy numdummies=0; ip link add t$$ type dummy
	echo t$$ >asked; read -r _ <seen; rmmod dummy
	cat "$1$(cut -d : -f 3 /proc/self/cgroup)/pids.max" >limit' - $CGROUPS
check_harmless "so is a module's load, from a cgroup without limits" 0
check_eq "the limit on processes goes along" 500 "$(<limit)"
kill $daemon
wait $daemon

echo 1G >$CGROUPS/session/memory.max
brief_check --no-scan -- sh -c 'echo x >disk/$$; grep ^0:: /proc/self/cgroup >where'
check_harmless "under a limit and without a scan, it is inconclusive" 3
check_match "and says why" "^Nothing was reclaimed.* escape this one's limits" "$out"
check_eq "the command stays under it" 0::/session "$(<where)"
brief_check -- sh -c 'echo x >disk/$$'
check_harmless "a scan shows that its files could be reclaimed" 0

echo $$ >$CGROUPS/cgroup.procs
rmdir $CGROUPS/{session,daemon}
umount disk
