# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: preemption sanitizers races
# parallel: yes
# gate: debug
# Mixed allocations and frees, on every CPU and in every context.
# shellcheck source=tests/vm/helpers/random.sh
. "$SRC/tests/vm/helpers/random.sh"

check_random_load 60000 1
