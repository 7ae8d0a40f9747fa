# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: distribution
# gate: 6.1
#
# The guest is the machine that the other cases take it for.

check_eq "the chosen kernel runs" "$(<"$KERNEL_DIR/release")" "$(uname -r)"
check_fails "the checkout is read-only" touch "$SRC/written" 2>/dev/null
check "two scratch disks exist" test -b /dev/vda -a -b /dev/vdb
check_eq "loopback is the only network" lo "$(ls /sys/class/net)"
