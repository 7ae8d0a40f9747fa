# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch
#
# --source gives a module's frames their lines, and says what it lacks.

if ! kernel_has CONFIG_DEBUG_INFO; then
	skip "--source" "modules of this kernel have no debug information"
	exit 0
fi
load_memalloc start=0
insmod "$MODULES/leaky_driver.ko"
line=$(grep -n 'kzalloc' "$SRC/tests/fixtures/modules/leaky_driver.c")

MEMALLOC_DEBUG_PATH=$MODULES "$MEMALLOC" -d 1 --source --module leaky_driver \
	>report 2>errors
check_match "the owner has the line of its call" \
	"^owner +leaky_submit[.+].*leaky_driver\.c:${line%%:*}$" "$(<report)"
check_match "the inlined allocator has a frame" \
	' _*kzalloc.* \(inlined\) .*slab\.h:[0-9]+$' "$(<report)"
check_no_match "the module's debug information is found" leaky_driver \
	"errors: $(<errors)"
