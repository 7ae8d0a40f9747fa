# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: preemption
# smp: 8
# parallel: yes
# limit: 1200
# Mixed allocations and frees, on eight CPUs and in every context.
# At soak length, eight emulated arm64 CPUs on a host with two can take half an
# hour.
# shellcheck source=tests/vm/helpers/random.sh
. "$SRC/tests/vm/helpers/random.sh"

check_random_load "$(by_length 60000 60000 1000000)" 2
