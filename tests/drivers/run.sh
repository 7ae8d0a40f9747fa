#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Leaks that nobody planted for memalloc: a guest runs the kernel's own drivers
# and file systems, each with one free or put taken out.
set -euo pipefail

SRC=$(realpath "$(dirname "$0")/../..")
DRIVERS=$("$SRC/tests/corpus/drivers.sh")
export DRIVERS
GUEST_ENV=DRIVERS "$SRC/tests/vm/run.sh" 6.1 "$SRC"/tests/drivers/{guest,puts}.sh
