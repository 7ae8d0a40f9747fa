# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# shellcheck disable=SC2016 # the loads expand these, in each round
# tags: host-tools
# depends: nothing
# limit: 300
#
# The status of leaks and check, where it is easily wrong in one direction.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"
# shellcheck source=tests/corpus/loads.sh
. "$SRC/tests/corpus/loads.sh"

load_memalloc start=0

population size=512 rate=1200 life_ms=40000 age_ms=45000
reader leaks -d 5
check_status "a full pool that outlives the watch is no leak" 0
check_eq "and its verdict agrees with its figures" "levelled off 0.0%" \
	"$(field verdict population_0) $(field share_freed population_0)"
check_match "the summary says what could have been found" \
	'^Clean: .* one allocation in (1\.0 s|99[0-9] ms)\.$' "$out"
check_no_match "in plain words" 'explain no' "$out"

population size=8000 rate=30
reader leaks -d 8 --settle 0
check_status "a few lost objects are inconclusive" 3
check_match "with how long to watch" \
	'^Inconclusive: .* population_1.* Confidence: low; .* Next: .* -d [0-9]+[;.]' "$(lead)"
check_eq "and are ranked first" "low" "$(field confidence 'Top 1 stack.*population_1')"
end_loads

population size=64 rate=600 resize=4096 allocator=2
reader leaks -d 3
check_eq "a buffer that is replaced by ever larger ones is a leak" "1 growing" \
	"$status $(field verdict 'Top 1 stack.*population_0')"
end_loads

start "$PROGRAMS/heap_habits" memfd 9999
reader leaks -d 6 --settle 0
check_eq "a memfd that grows is a leak, of a process that is named" \
	"1 growing heap_habits" \
	"$status $(field verdict 'Top 1 stack') $(field command 'Top 1 stack')"
reader leaks -d 6 --settle 0 --by command
check_match "--by keeps the verdict and the growth" \
	'^growing +[1-9][0-9]+B  heap_habits$' "$out"
end_loads

ext4
every 0.1 eval 'head -c 256K /dev/zero >>disk/log; touch disk/$round-{1..30}'
reader leaks -d 4
check_status "new files on a disk are no leak" 0
reader leaks -d 4 --reclaim
check_status "and dropping the caches confirms it" 0
end_loads

population size=512 rate=3000 batch=400 age_ms=1000 on_ms=1001 cycle_ms=600000
reader leaks -d 1 --cache kmalloc-512
check_match "what was there before the watch is told" \
	'^Before the watch: (9\.[89]|1[01]\.[0-9]) MiB were already in kmalloc-512, .* run: memalloc ' "$out"
end_loads

for _ in 1 2 3; do
	reader check --repeat 4 -- \
		sh -c 'head -c 1M /dev/zero >/tmp/f; ls -R /proc/sys; rm /tmp/f'
	check_status "neither cached thread stacks nor output to tmpfs raise a doubt" 0
done

reader leaks --kernel -- sh -c 'sleep 1.5; exit 7'
check_match "a failed workload is told, and gives 3" \
	'^3 .*sh exited with status 7' "$status $(grep ^Inconclusive <<<"$out")"

unload_memalloc
echo 0 >/sys/kernel/debug/kprobes/enabled
reader check -n 3 -- true
echo 1 >/sys/kernel/debug/kprobes/enabled
check_match "check is never clean beside a blind spot" \
	'^3 Inconclusive: a leak could hide in a blind spot \(.*vmalloc' "$status $out"
