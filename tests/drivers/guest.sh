# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The guest's half of run.sh, which builds the drivers in $DRIVERS.
# shellcheck source=tests/vm/helpers/scan.sh
. "$SRC/tests/vm/helpers/scan.sh"
# shellcheck source=tests/corpus/scenarios.sh
. "$SRC/tests/corpus/scenarios.sh"

export MEMALLOC_DEBUG_PATH=$DRIVERS
line=$(grep -n 'lstats = ' "$DRIVERS/dummy_faulty/dummy.c")

# check_driver NAME
check_driver() {
	reader check -- sh -c "insmod $MEMALLOC_DEBUG_PATH/$1.ko && rmmod $1"
	echo "$out" >"$OUT/$1.txt"
}

check_driver dummy_sound
check_status "the driver as it is passes" 0

check_driver dummy_faulty
check_match "without one free, it has one leak" \
	'^1 Leak: .* proved; nothing points to [0-9]+ .* Next: [^:]*$' "$status $(lead)"
check_match "at the line that allocates" \
	"^dummy_dev_init\+.*dummy\.c:${line%%:*}$" \
	"$(field owner dummy_faulty)"
check_eq "of two counters for each CPU" \
	"$((16 * $(getconf _NPROCESSORS_CONF)))B in 1 allocations" \
	"$(field per_run dummy_faulty)"

watch() {
	reader leaks -d 6 --settle 0
}

load_memalloc start=0
while read -r scenario _ culprit; do
	progress "$scenario"
	"scenario_$scenario"
	end_loads
	check_match "$scenario is found, and ranks first" "^[13] .* ($culprit)[+.]" \
		"$status $(block 'Top 1 stack.*verdict +(growing|lost)' | xargs)"
done < <(grep -E '^driver_(minix|vfat)' "$SRC/tests/data/corpus/index")

driver minix_buffers
disk minix mkfs.minix -3 /dev/vda
# shellcheck disable=SC2016 # each run makes a file of its own
reader check -n 10 -- sh -c 'head -c 20K /dev/zero >"$(mktemp -p disk)"'
check_match "check finds a forgotten brelse by the pages that it pins" '^1 growing$' \
	"$status $(field verdict 'Top 1 stack.* get_block')"
end_loads

# check_scan NAME OWNER COMMAND: a scan proves the leak of that path. A word that is
# left over can hide any single object, and its neighbours with it, so the path runs
# many times.
check_scan() {
	scan check --repeat 1 --warm-up 0 -t 20 -- sh -ec "for run in \$(seq 40); do $3; done"
	check_match "a scan proves the leak of $1" '^1 [1-9]' \
		"$status $(field lost_count "lost_count +[1-9].* ($2)[+.]")"
	end_loads
}

for name in dummy ifb veth; do
	driver ${name}_faulty
	check_scan $name ${name}_dev_init "ip link add trial type $name; ip link delete trial"
done
driver sfq_faulty
check_scan sfq sfq_init 'tc qdisc add dev lo root sfq; tc qdisc del dev lo root'
driver binfmt_faulty
mkdir -p scratch && mount -t binfmt_misc none scratch
check_scan binfmt_misc 'bm_register_write|create_entry' \
	'echo :trial:E::trial::/bin/true: >scratch/register; echo -1 >scratch/trial'
driver vfat_faulty
disk vfat busybox mkdosfs /dev/vda
check_scan vfat vfat_add_entry 'touch disk/a-long-name; rm disk/a-long-name'
