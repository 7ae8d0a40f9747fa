# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version sanitizers
#
# What the module gives for verdicts: cohorts, pins, old frees, and reloads.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"

# snapshot OPTION...
snapshot() {
	local file

	exec {file}<>"$FILES/snapshot"
	echo "$*" >&"$file"
	cat <&"$file"
	exec {file}<&-
}

# total TAG KEY FUNCTION [REGEX]: the sum of a field over that function's stacks.
total() {
	awk -v tag="$1" -v key="$2" -v name="^($3)([.]|$)" -v also="${4-}" '
	{ split("", f); for (i = 2; i <= NF; i++) { split($i, p, "="); f[p[1]] = p[2] } }
	$1 == "stack" { stack = f["id"]; echo = 0 }
	$1 == "frame" && f["symbol"] == "remove_vm_area" { echo = 1 }
	$1 == "frame" && f["symbol"] ~ /^(__vunmap|vfree)/ && also ~ /=page$/ { echo = 1 }
	$1 == "frame" && f["symbol"] ~ name && !echo { stacks[stack] = 1 }
	$1 == "site" && f["stack"] in stacks && $0 ~ also { sites[f["id"]] = 1 }
	$1 == tag && (f["site"] in sites || (f["by"] in stacks && $0 ~ also)) { sum += f[key] }
	END { print sum + 0 }' snapshot.txt
}

elapsed_ms() {
	snapshot "" | sed -n '1s/.*elapsed_ms=\([0-9]*\).*/\1/p'
}

insmod "$MODULES/populations.ko"
population size=1024 rate=60000 limit=1 age_ms=100
population allocator=1 rate=3000 life_ms=600000 age_ms=1000 on_ms=1001 cycle_ms=600000
population allocator=2 size=4096 rate=3000 age_ms=200 on_ms=201 cycle_ms=600000
population allocator=3 size=8 rate=3000 age_ms=400 on_ms=401 cycle_ms=600000
load_memalloc old_frees=1 user_pages=0 page_cache=1
rmmod populations
insmod "$MODULES/hunts.ko"
echo small 3 >/sys/module/hunts/parameters/run
sleep 0.1
start_ms=$(elapsed_ms)
echo small 5 >/sys/module/hunts/parameters/run

scratch
head -c $((7 * PAGE)) /dev/zero | dd of=scratch/file bs="$PAGE" status=none
cp /bin/touch toucher
./toucher scratch/{1..9} /proc/sys/vm/*_ratio 2>/dev/null
snapshot "cohort_start_ms=$start_ms cohort_ms=3600000" >snapshot.txt

check_eq "objects are counted by their birth" "3 5" \
	"$(total cohorts 0 hunt_small) $(total cohorts 1 hunt_small)"
check_eq "old frees are counted in each allocator" "1 50 10 20" "$(
	for pool in 'cache=kmalloc-.*1k' allocator={page,vmalloc,percpu}; do
		total old_freed objects population_forget "$pool"
	done | xargs)"
check_eq "a tmpfs file's pages are pinned" $((7 * PAGE)) \
	"$(total cohorts pinned_bytes vfs_write 'page_cache.*comm=dd')"
check_eq "and so are the names of such files, but no others" 9 \
	"$(total cohorts 1 __d_alloc 'cache=dentry.*comm=toucher')"
rmmod hunts

for _ in 1 2 3; do
	insmod "$MODULES/hunts.ko" leak_at_load=1
	rmmod hunts
done
put module hunts
slot=$(slot_size kmalloc-32)
small_rows() {
	rows "$@" | awk -v slot="$slot" '$2 == slot * $3 && $3 > 1 { print $1, $2, $3 }'
}
check_eq "a leak in each load of a module is one row" "slab $((3 * slot)) 3" "$(small_rows)"
"$MEMALLOC" report >report.txt 2>/dev/null
check_eq "in the reader too" "slab $((3 * slot)) 3" "$(small_rows report.txt)"
umount scratch
