# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
# Stacks are whole, distinct, cut at interrupts, and named after their module goes.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

insmod "$MODULES/situations.ko"
slot=$(slot_size situations)
load_with_unwinder top=0 depth=48

# Path N holds N + 1 objects, and its turns spell N from the lowest bit outwards.
situation chains 256
check_eq "256 call chains give 256 right stacks" "256 256" "$(rows | awk -v slot="$slot" '
	$1 == "slab" && / run_chains / {
		path = 0
		for (i = 5; i <= NF; i++)
			if ($i ~ /^go_/)
				path = path * 2 + ($i == "go_right")
		stacks++
		right += $3 == path + 1 && $2 == $3 * slot
	}
	END { print stacks, right }')"
situation free
check_eq "their frees leave nothing" "0 0" "$(held slab run_chains)"

situation timer 100
rows | grep '^slab .* leak_from_timer ' >timer
check_eq "a timer's allocations make one stack" "slab $((100 * slot)) 100" "$(cut -d ' ' -f 1-3 timer)"
check_match "it ends at the softirq's entry" '(handle_softirqs|__do_softirq)$' "$(<timer)"
check_match "no command owns an interrupt's memory" '  \(interrupt\)$' "$(<$FILES/commands)"

situation hardirq 10
check_eq "a hard interrupt's allocations count" "$((10 * slot)) 10" \
	"$(held slab leak_from_hard_interrupt)"
check_no_match "its stack ends before the task that it landed on" 'irq_work_queue|run_hardirq' \
	"$(rows | grep ' leak_from_hard_interrupt ')"
situation free

insmod "$MODULES/first_tenant.ko"
check_match "init text is named after it has gone" \
	'^owner +first_setup\+0x[0-9a-f]+ \[first_tenant\]$' "$(<$FILES/top)"
rmmod first_tenant
insmod "$MODULES/second_tenant.ko"
report=$(<$FILES/top)
for name in setup resident; do
	check_match "an unloaded module's $name keeps its name" \
		"^owner +first_$name\\+0x[0-9a-f]+ \\[first_tenant, unloaded\\]$" "$report"
	check_match "its successor's $name has its own" \
		"^owner +second_$name\\+0x[0-9a-f]+ \\[second_tenant\\]$" "$report"
done
check_eq "each holds its own pages" "$PAGE 1, $((2 * PAGE)) 1, $PAGE 1, $((2 * PAGE)) 1" \
	"$(held page first_setup), $(held page first_resident), $(held page second_setup), $(held page second_resident)"
check_match "modules lists the leftovers" "^ *$((3 * PAGE)) +2  first_tenant \\(unloaded\\)$" "$(<$FILES/modules)"
check_match "the reader marks them too" '\[first_tenant, unloaded\]' "$("$MEMALLOC" -d 1 -t 1000)"
check_nothing_lost
check_unwinder

put control stop
put control reset
put depth 2
put control start
situation chains 16
check_eq "stacks that are equal to the depth shown are one" "slab $((136 * slot)) 136" \
	"$(rows | grep ' hold_object$' | cut -d ' ' -f 1-3)"
check_no_match "slab pages stay out at any depth" '^page .* allocate_slab' "$(rows)"
