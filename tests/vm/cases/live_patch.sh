# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: distribution
# depends: version
#
# What a patched function allocates belongs to the code that was patched.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

PATCH=/sys/kernel/livepatch/live_patch

# owner_of FUNCTION: the module of the stacks of pages through it.
owner_of() {
	awk -v name="symbol=$1" '$1 == "stack" { module = $5 }
		$1 == "frame" && index($0 " ", " " name " ") { print module }' $FILES/snapshot | sort -u
}

is_settled() {
	[ "$(<$PATCH/transition)" = 0 ]
}

leak_through_both() {
	read -r _ </proc/cmdline
	situation pages
}

if ! kernel_has CONFIG_LIVEPATCH; then
	skip "$CASE" "this kernel takes no live patches"
	exit 0
fi
insmod "$MODULES/situations.ko"
load_memalloc top=0 allocators=page
insmod "$MODULES/live_patch.ko"
wait_until is_settled
leak_through_both
check_eq "the kernel's function is the kernel's" module=kernel "$(owner_of patch_helper)"
check_eq "a module's is that module's" module=situations "$(owner_of livepatch_run_pages)"
check_match "the patch keeps what is its own" " live_patch\$" "$(<$FILES/modules)"
check_match "frames still say where the code is" \
	'livepatch_run_pages\+0x[0-9a-f]+ \[live_patch\]' "$(<$FILES/top)"

put module situations
put control reset
leak_through_both
check_eq "a filter finds it, with the patch there first" "$PAGE" "$(status_of outstanding_bytes)"

echo 0 >$PATCH/enabled
check "the patch is taken back" wait_until rmmod live_patch 2>/dev/null
