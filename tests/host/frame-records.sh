#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# A walk along frame records never leaves an interrupt stack.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

mkdir linux
: >linux/bitops.h
cc -O2 -Wall -Werror -I. -I"$SRC/module" -o walk "$SRC/tests/host/frame-records.c" || exit
check_eq "it ends at the top, however the stack is aligned" "2 2 2 2" "$(./walk | xargs)"
