# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# A target survives whatever it does inside the allocator.

for scene in contexts jumps seccomp; do
	track "$PROGRAMS/heap_hazards" $scene
	check_eq "a target survives $scene, and is still tracked" \
		"survived leak_afterwards heap 770 10 main" \
		"$(grep -x survived report) $(owners)"
done
