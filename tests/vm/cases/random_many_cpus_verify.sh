# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch
# smp: 8
# parallel: yes
# limit: 1200
#
# The same, with each remembered stack held against the kernel's unwinder.

UNWINDER=verify
# shellcheck source=tests/vm/cases/random_many_cpus.sh
. "$SRC/tests/vm/cases/random_many_cpus.sh"
