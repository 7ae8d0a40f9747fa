# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone host-tools
# gate: 6.1
# depends: version
# mem: 1G
# limit: 300
#
# On a host that is 95% to 99% full, no command costs anyone else their life.
# shellcheck source=tests/vm/helpers/shortage.sh
. "$SRC/tests/vm/helpers/shortage.sh"

OBJECTS=1000000
REPLACE="echo $OBJECTS >/sys/module/ring/parameters/replace"
ram=$(meminfo MemTotal)

shrink_reserves
insmod "$MODULES/ring.ko" length=$OBJECTS
leave_available $((ram * 5 / 100))

available=$(meminfo MemAvailable)
load_memalloc allocators=slab
eval "$REPLACE"
check "the tables stop at half of what was available" \
	test "$(status_of memory_bytes)" -le $((available / 2 + MIB))
check_match "the module names the cause of its losses" \
	'^Blind spot: low_memory: the host could not spare' "$(<$FILES/top)"
unload_memalloc

reader leaks --kernel -- sh -c "$REPLACE"
check_status "leaks does not call a watch that did not fit clean" 3
check_no_match "nor does it advise a larger cap" 'max-memory' "$out"
advice=$(advised_by low_memory)
check_match "it gives the same command with samples" \
	"^$MEMALLOC leaks --kernel --sample-bytes [0-9]+K -- sh -c '$REPLACE'\$" "$advice"
out=$(eval "$advice")
check_match "and that fits" 'Lost events: 0\.$' "$out"

reader --kernel -- sh -c "$REPLACE"
check_status "the main command gives 3 too" 3
reader check --repeat 3 --warm-up 0 --settle 0 -- sh -c "${REPLACE/$OBJECTS/$((OBJECTS / 3))}"
check_match "so does check, which cannot sample" \
	'^3 memalloc leaks --sample-bytes [0-9]+K$' "$status $(advised_by low_memory)"

progress "99% full"
leave_available $((ram / 100))
for command in "leaks -d 1 --scan" "census --pages" "census --cache kmalloc-64"; do
	# shellcheck disable=SC2086 # several words
	reader $command
	check_refusal "$command is refused" 'takes [0-9.]+ MiB of RAM, and only .* can be spared'
done
for command in census "doctor -d 1" "-d 1" "kmem -d 1" "io -d 1" "peak true"; do
	# shellcheck disable=SC2086 # several words
	reader $command
	check_match "$command still works" '^[03]$' "$status" || echo "$err"
done
check_eq "nothing has been killed" 0 "$(oom_kills)"
check "the bystanders live" kill -0 "${BYSTANDERS[@]}"
end_bystanders

progress "out of memory"
expect_log 'Out of memory: Killed process [0-9]+ \((memalloc|occupy)\)|Call [Tt]race:'
expect_log 'page allocation failure'
# From tmpfs, or the guest may thrash on its program for minutes.
cp "$PROGRAMS/occupy" .
start_reader -i 60 --no-user-pages
./occupy -$((ram / 1024)) &
wait 2>/dev/null
check_match "the reader is the first victim, and not the process that took it all" \
	'\(memalloc\)' "$(new_kernel_log | grep -m 1 'Killed process')"
