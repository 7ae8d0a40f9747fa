# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone
# depends: version
#
# Where version 1 has the memory controller, a cgroup is one of that hierarchy.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

MEMORY=/sys/fs/cgroup/memory
DYING=30

# inside CGROUP COMMAND...
inside() (
	echo "$BASHPID" >"$MEMORY/$1/cgroup.procs" && "${@:2}"
)

# charged CGROUP: the count of its row.
charged() {
	awk -v name="$1" '$3 == name { print $2 }' $FILES/cgroups
}

write_file() {
	echo text >"$1"
}

mount -t tmpfs none /sys/fs/cgroup
mkdir $MEMORY
if ! mount -t cgroup -o memory none $MEMORY; then
	skip "$CASE" "this kernel's memory controller has no version 1"
	exit 0
fi
mkdir -p $MEMORY/{web/worker,other}
insmod "$MODULES/situations.ko"
slot=$(slot_size situations)

load_memalloc top=0 cache=situations
inside web/worker situation burst 30
inside other situation burst 7
check_eq "each cgroup has its row" "30 7" "$(charged /web/worker) $(charged /other)"
mkdir $MEMORY/first
mv $MEMORY/first $MEMORY/second
inside second situation burst 5
check_eq "a renamed one has its new name" 5 "$(charged /second)"
rmdir $MEMORY/second
reader report --by cgroup -t 0
check_eq "a removed one is marked, and no other" "/second (removed)" \
	"$(grep -o '/.* (removed)$' <<<"$out" | sort -u)"
situation free

for path in /web $MEMORY/web/; do
	put cgroup "$path"
	inside web/worker situation burst 30
	inside other situation burst 7
	check_eq "the filter takes $path and what is below" "$((30 * slot)) 30" \
		"$(held slab run_burst)"
	situation free
done
check_fails "a missing cgroup is refused" put cgroup /web/missing 2>/dev/null
check_fails "and so is a file" put cgroup /web/tasks 2>/dev/null
unload_memalloc

# Before 5.9, a worker makes the cgroup its own copy of a cache after the first use.
inside other write_file first
sleep 1
load_memalloc top=0 cgroup=/other cache=shmem_inode_cache
for i in 1 2 3; do
	inside other write_file "charged-$i"
done
check_eq "a cgroup's objects go by their cache's own name" "3 shmem_inode_cache" \
	"$(awk '$1 ~ /^[0-9]+$/ { print $2, $3 }' $FILES/caches)"
unload_memalloc

dying() {
	"$MEMALLOC" doctor -d 1 | sed -n 's/^Dying cgroups: \([0-9]*\).*/\1/p'
}

before=$(dying)
for ((i = 0; i < DYING; i++)); do
	mkdir "$MEMORY/job-$i"
	inside "job-$i" write_file "left-$i"
	rmdir "$MEMORY/job-$i"
done
after=$(dying)
# The one that was removed above may go at any time.
check_match "doctor counts the dying" "^(0 $DYING|1 $DYING|1 $((DYING + 1)))$" "$before $after"

if ! kernel_has CONFIG_PROC_KCORE || ! kernel_has CONFIG_DEBUG_INFO_BTF; then
	skip "the census finds them" "this kernel has no /proc/kcore, or no BTF"
	exit 0
fi
reader census --cgroups
check_match "the census finds them" "^Dying cgroups: ($DYING|$((DYING + 1)))\\.$" "$out$err"
check_match "and their files" "such as /job-[0-9]+, by .*/left-[0-9]+ on " "$out"
