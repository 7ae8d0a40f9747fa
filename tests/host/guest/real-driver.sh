# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The guest's half of ../real-driver.sh, which builds the drivers in $DRIVERS.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

export MEMALLOC_DEBUG_PATH=/host$DRIVERS
cd "$MEMALLOC_DEBUG_PATH" && line=$(grep -n 'lstats = ' dummy_faulty.c)
cd "$OLDPWD" || exit

# check_driver NAME
check_driver() {
	reader check -- sh -c "insmod $MEMALLOC_DEBUG_PATH/$1.ko && rmmod $1"
	echo "$out" >"$OUT/$1.txt"
}

check_driver dummy
check_status "the driver as it is passes" 0

check_driver dummy_faulty
check_eq "without one free, it has one leak" \
	"1 Leak: 1 stack grows with each of 10 runs." "$status ${out%%$'\n'*}"
check_match "at the line that allocates" \
	"^dummy_dev_init\+.*dummy_faulty\.c:${line%%:*}$" \
	"$(field owner dummy_faulty)"
check_eq "of two counters for each CPU" \
	"$((16 * $(getconf _NPROCESSORS_CONF)))B in 1 allocations" \
	"$(field per_run dummy_faulty)"
