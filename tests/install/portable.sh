# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Uses the reader $READER, for what it would otherwise need libraries for.

check_match "it records the kernel" '^Outstanding: ' "$("$READER" -d 1 --package -o kernel)"
check_match "and reads that package" '^Outstanding: ' "$("$READER" report kernel.tar.gz)"
heap=$("$READER" -- /bin/ls /)
check_match "it tracks a heap" '^allocator +heap' "$heap"
check_no_match "with every function" '^Blind spot' "$heap"
