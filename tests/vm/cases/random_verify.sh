# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: version page-size
# parallel: yes
#
# The same, with each remembered stack held against the kernel's unwinder.

UNWINDER=verify
# shellcheck source=tests/vm/cases/random.sh
. "$SRC/tests/vm/cases/random.sh"
