# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# gate: debug 5.10 7.3 arm64
#
# A workload's heap under glibc: exact bytes, whole stacks, and names.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0

WAY=(--uprobes)
# shellcheck source=tests/heap/calls.sh
. "$SRC/tests/heap/calls.sh"

# The host has tested the library for x86-64.
[ "$(uname -m)" != x86_64 ] || exit 0
WAY=()
# shellcheck source=tests/heap/calls.sh
. "$SRC/tests/heap/calls.sh"
# shellcheck source=tests/heap/detours.sh
. "$SRC/tests/heap/detours.sh"
