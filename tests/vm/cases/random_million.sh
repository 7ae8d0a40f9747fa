# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: long
# smp: 8
# parallel: yes
# limit: 1200
# A million mixed allocations and frees, on eight CPUs and in every context.
# Eight emulated arm64 CPUs on a host with two can take half an hour.
# shellcheck source=tests/vm/helpers/random.sh
. "$SRC/tests/vm/helpers/random.sh"

check_random_load 1000000 2
