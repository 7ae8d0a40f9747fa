#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# A leak that nobody planted for memalloc. Builds the kernel's own dummy network
# driver twice, once with a free taken out, and has a guest check both.
set -euo pipefail

SRC=$(realpath "$(dirname "$0")/../..")
source=$("$SRC/tests/tool.sh" dummy)
DRIVERS=$(mktemp -d)
trap 'rm -rf "$DRIVERS"' EXIT

cp "$source" "$DRIVERS/dummy.c"
sed '/free_percpu(dev->lstats);/d' "$source" >"$DRIVERS/dummy_faulty.c"
echo 'obj-m := dummy.o dummy_faulty.o
ccflags-y := -g' >"$DRIVERS/Kbuild"
"$SRC/tests/vm/kbuild.sh" 6.1 "$DRIVERS"

export DRIVERS
GUEST_ENV=DRIVERS "$SRC/tests/vm/run.sh" 6.1 "$SRC/tests/host/guest/real-driver.sh"
