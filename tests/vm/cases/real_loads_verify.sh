# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: version
# parallel: yes
#
# The same, with each remembered stack held against the kernel's unwinder.

UNWINDER=verify
# shellcheck source=tests/vm/cases/real_loads.sh
. "$SRC/tests/vm/cases/real_loads.sh"
