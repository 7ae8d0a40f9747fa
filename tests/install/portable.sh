# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Uses the reader $PORTABLE, for what it would otherwise need libraries for.

check_match "it records the kernel" '^Outstanding: ' "$("$PORTABLE" -d 1 --package -o kernel)"
check_match "and reads that package" '^Outstanding: ' "$("$PORTABLE" report kernel.tar.gz)"
heap=$("$PORTABLE" -- /bin/ls /)
check_match "it tracks a heap" '^allocator +heap' "$heap"
check_no_match "with every function" '^Blind spot' "$heap"
