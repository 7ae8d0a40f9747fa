# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: debug
# gate: debug
# Runs the KUnit suites. A kernel without KUnit would silently run none, so the
# number that ran is held against the source.

insmod "$BUILD/tests/kunit/memalloc_kunit.ko"
ran=0
for results in /sys/kernel/debug/kunit/memalloc_*/results; do
	suite=${results%/results}
	while read -r verdict name; do
		ran=$((ran + 1))
		if [ "$verdict" = ok ]; then
			pass "${suite##*/}: $name"
		else
			fail "${suite##*/}: $name" "$(grep -A 4 "# $name" "$results")"
		fi
	done < <(sed -nE 's/^ +(ok|not) (ok )?[0-9]+ ([a-z_]+)$/\1 \3/p' "$results")
done
check_eq "every test ran" "$(cat "$SRC"/tests/kunit/*.c | grep -o 'KUNIT_CASE(' | wc -l)" $ran
