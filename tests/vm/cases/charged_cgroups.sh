# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version
#
# Memory that an interrupt or a worker charges to a cgroup shows that cgroup.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

cgroups=/sys/fs/cgroup
if ! grep -qw int_active_memcg "$KERNEL_DIR/build/Module.symvers"; then
	skip "$CASE" "this kernel's loop workers and BPF maps charge no cgroup from afar"
	exit 0
fi

as_tenant() {
	echo "$BASHPID" >"$cgroups/tenant/cgroup.procs"
	exec "$@"
}

echo +memory +io >"$cgroups/cgroup.subtree_control"
mkdir "$cgroups/tenant"
load_memalloc cgroup=/tenant top=0

as_tenant "$PROGRAMS/bpf_map" >said &
filler=$!
wait_until test -s said
read -r bytes count <<<"$(held slab alloc_bulk)"
cp "$FILES/top" "$OUT/$CASE.txt"
check "the cgroup filter takes in a map's refills" test "$count" -gt 1900
read -r charged _ < <(grep /tenant "$FILES/cgroups")
check "and they are that cgroup's" test "${charged%B}" -ge "$bytes"
check_no_match "not an interrupt's" interrupt "$(<"$FILES/cgroups")"
kill "$filler"

modprobe loop
truncate -s 1M image
device=$(busybox losetup -f)
busybox losetup "$device" image
(as_tenant dd if=/dev/zero of="$device" bs="$PAGE" count=8 oflag=direct status=none)
check_eq "so are the pages that a loop device's worker writes for it" \
	"$((8 * PAGE)) 8" "$(held page loop_process_work)"
busybox losetup -d "$device"
wait
rmdir "$cgroups/tenant"
