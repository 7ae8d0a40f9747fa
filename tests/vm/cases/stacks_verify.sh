# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version preemption page-size
#
# The same, with each remembered stack held against the kernel's unwinder.

UNWINDER=verify
# shellcheck source=tests/vm/cases/stacks.sh
. "$SRC/tests/vm/cases/stacks.sh"
