# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone
# depends: version arch
#
# Kprobes or ftrace are switched off, before a watch or during it. Only what their
# hooks saw is lost, reports give the real cause, and no missed free is a leak.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

KPROBES=/sys/kernel/debug/kprobes/enabled
FTRACE=/proc/sys/kernel/ftrace_enabled

states() {
	echo "$(status_of slab) $(status_of page) $(status_of vmalloc) $(status_of percpu)"
}

needs_function_hooks
insmod "$MODULES/situations.ko"
slot=$(slot_size situations)
kprobes_matter=yes

echo 0 >$KPROBES
check_match "doctor sees that kprobes are off" "^Kprobes: switched off.* $KPROBES" \
	"$("$MEMALLOC" doctor -d 1)"
load_memalloc top=0
situation burst 1000
if ! kernel_has 'CONFIG_DYNAMIC_FTRACE_WITH_\(REGS\|ARGS\)'; then
	check_eq "where kprobes see slab's frees, it is blind too" "blind on blind on" "$(states)"
elif kernel_has CONFIG_ARM64; then
	check_eq "on arm64, no allocator needs a kprobe to fire" "on on on on 0" \
		"$(states) $(status_of blind_spots)"
	kprobes_matter=
else
	check_eq "without kprobes, only vmalloc is blind" "on on blind on" "$(states)"
	check_eq "slab is still exact" "$((1000 * slot)) 1000" "$(held slab run_burst)"
	check_match "the bulk call is a blind spot" \
		"^Blind spot: kmem_cache_alloc_bulk.*: kprobes were switched off" "$(<$FILES/top)"
fi
[ -z "$kprobes_matter" ] || check_match "and vmalloc has the same cause" \
	"^Blind spot: vmalloc: kprobes were switched off" "$(<$FILES/top)"
unload_memalloc
situation free
echo 1 >$KPROBES

load_memalloc top=0
echo 1 >$KPROBES
check_eq "switching on what is on changes nothing" 0 "$(status_of blind_spots)"
echo 0 >$KPROBES
echo 1 >$KPROBES
[ -z "$kprobes_matter" ] || check_match "a pause between two reports is noticed" \
	"^Blind spot: .*vmalloc.*: kprobes were switched off" "$(<$FILES/top)"
put control reset
check_eq "until a reset" 0 "$(status_of blind_spots)"
if grep -q 'define HAVE_FTRACE_PERMANENT' "$BUILD/module/compat/generated/features.h"; then
	check_fails "ftrace cannot be switched off during a watch" \
		bash -c "echo 0 2>/dev/null >$FTRACE"
elif kernel_has CONFIG_DYNAMIC_FTRACE_WITH_REGS; then
	echo 1 >$FTRACE
	check_eq "nor does switching ftrace on" 0 "$(status_of blind_spots)"
	echo 0 >$FTRACE
	echo 1 >$FTRACE
	check_match "a pause of ftrace is noticed" \
		"^Blind spot: kmem_cache_free: .*kernel.ftrace_enabled" "$(<$FILES/top)"
	put control reset
	check_eq "until a reset" 0 "$(status_of blind_spots)"
	put control stop
	put control reset
	reader check --repeat 3 --settle 1 --cache situations -- bash -c "
		echo 'burst 400' >/sys/module/situations/parameters/run; echo 0 >$FTRACE
		echo 'free 0' >/sys/module/situations/parameters/run; echo 1 >$FTRACE"
	check_status "frees during such a pause are no leak" 3
	check_match "and the report names it" "^Blind spot: .*kernel.ftrace_enabled" "$out"
else
	skip "ftrace is switched off" "no hook uses it on this kernel"
	exit 0
fi
unload_memalloc

echo 0 2>/dev/null >$FTRACE
if [ "$(<$FTRACE)" != 0 ]; then
	skip "ftrace is switched off" "this kernel no longer allows it"
	exit 0
fi
check_match "doctor sees that ftrace is off" "^Function tracing: switched off.* $FTRACE" \
	"$("$MEMALLOC" doctor -d 1)"
load_memalloc top=0
slab=$(status_of slab)
check_match "reports name that switch" \
	"^Blind spot: (kmem_cache_free_bulk|slab): .*kernel.ftrace_enabled" "$(<$FILES/top)"
check_no_match "and no other cause" 'kprobes were|read back|another user' "$(<$FILES/top)"
unload_memalloc

if [ "$slab" = blind ]; then
	skip "missed frees are no leak" "without ftrace, this kernel's slab is not tracked"
	exit 0
fi
# Without their hooks, objects that are freed in bulk seem to stay.
echo 0 >$KPROBES
reader check --repeat 3 --settle 1 --cache situations -- \
	bash -c "echo 'parked 400' >/sys/module/situations/parameters/run"
check_status "check is inconclusive when frees are missed" 3
check_match "and says why" '^Inconclusive: there is no verdict on 1 stack, ' "$out"
while sleep 0.1; do situation parked 40; done &
reader leaks -d 3 --settle 1 --cache situations
kill $!
check_status "so is leaks" 3
check_no_match "which calls nothing growing" '^verdict +growing|[1-9][0-9]* growing' "$out"
