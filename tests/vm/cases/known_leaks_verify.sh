# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version arch preemption page-size
# gate: 6.1
#
# The same, with each remembered stack held against the kernel's unwinder.

UNWINDER=verify
# shellcheck source=tests/vm/cases/known_leaks.sh
. "$SRC/tests/vm/cases/known_leaks.sh"
