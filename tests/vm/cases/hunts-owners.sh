# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# Hunts that need an owner: a merged cache, a cgroup, a command that has ended.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

load_memalloc start=0
load_hunts

# Very many objects, under a cache name that belongs to other code.
records=200000
bytes=$((records * $(slot_size hunt_record)))
reader -i 60 --by cache --cache hunt_record --sample-bytes 16K --max-memory 6M \
	--kernel -- bash -c "echo record $records >$HUNTS/run"
read -r size _ _ error names < <(grep -m 1 hunt_record <<<"$out")
check "sampling finds their bytes, within its stated error" \
	test $(((${size%B} - bytes) ** 2)) -lt $(((5 * ${error%B}) ** 2))
check_match "in memory too small for each object, losing nothing" \
	'Lost events: 0\.$' "$out"
if [ -L /sys/kernel/slab/hunt_record ]; then
	check_match "the merged cache lists its aliases" 'or any of .*hunt_' \
		"$names"
else
	skip "the merged cache lists its aliases" "this kernel does not merge"
fi
reader -i 60 --max-memory 6M --kernel -- \
	bash -c "echo record $records >$HUNTS/run"
check_match "without sampling, the loss is loud" \
	'^WARNING: [0-9]+ events were dropped \(objects\)' "$out"
check_match "and the total is a lower bound" '^Outstanding: at least ' \
	"${out##*$'\n'}"

cgroups=/sys/fs/cgroup
if ! grep -qsw memory "$cgroups/cgroup.controllers"; then
	skip "hunts by cgroup" "this kernel has no memory cgroups"
	exit 0
fi
echo +memory >"$cgroups/cgroup.subtree_control"

# Dentries grow, from commands that are gone before anyone can look.
cp /bin/bash healthcheck
folder=/sys
# Its sysfs does not remember the names that it lacks.
if kernel_is_before 5.11; then
	folder=$PWD/disk
	modprobe ext4 && mkfs.ext4 -q /dev/vdb && mkdir disk && mount /dev/vdb disk
fi
mkdir "$cgroups/probes"
start_reader -i 60 --cache dentry --by command --comm healthcheck
for round in 1 2 3; do
	(
		echo "$BASHPID" >"$cgroups/probes/cgroup.procs"
		exec ./healthcheck -c \
			"for n in {1..500}; do [ -e $folder/$$-$round-\$n ]; done"
	)
done
rmdir "$cgroups/probes"
row='^ +([0-9]+B) +15[0-9][0-9] +\1  '
check_match "dentries are summed by a cgroup that is gone" "$row/probes$" \
	"$("$MEMALLOC" -l 3 -d 1 --by cgroup)"
end_reader INT
check_match "and by command, and are all reclaimable" "${row}healthcheck$" "$out"
[ "$folder" = /sys ] || umount disk

# Percpu grows with each health check: a socket keeps each one's cgroup dying.
health_checks() {
	local n socket

	ulimit -n 100000
	mkdir "$cgroups/runtime"
	echo "$BASHPID" >"$cgroups/runtime/cgroup.procs"
	for ((n = 0; ; n++)); do
		mkdir "$cgroups/check$n"
		echo "$BASHPID" >"$cgroups/check$n/cgroup.procs"
		# shellcheck disable=SC2034 # it only has to stay open
		exec {socket}<>/dev/udp/127.0.0.1/9
		echo "$BASHPID" >"$cgroups/runtime/cgroup.procs"
		rmdir "$cgroups/check$n"
		[ ! -e enough ] || return
	done
}

health_checks &
checks=$!
reader doctor -d 2
check_match "doctor sees dying cgroups grow" \
	'^ +\+[0-9]+ +[0-9]+  dying cgroups$' "$out"
reader leaks -d 3 --settle 0 --allocators percpu --cgroup /runtime
check_eq "percpu memory grows where cgroups are made" "percpu growing" \
	"$(field allocator mem_cgroup_css_alloc) $(field verdict mem_cgroup_css_alloc)"
reader -d 1 -t 1 --allocators percpu --by cgroup
check_match "and belongs to the runtime's cgroup" 'B  /runtime$' "$out"
: >enough
wait "$checks"
rmdir "$cgroups/runtime"
