# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# limit: 400
#
# A heap's peak, calls and resident size, its samples, and check --heap.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

load_memalloc start=0

WAY=(--uprobes)
# shellcheck source=tests/heap/answers.sh
. "$SRC/tests/heap/answers.sh"
start_server "$ANSWERS" many late
attach "$SERVER_PID" --sample-bytes 4000
end_server
wait "$TRACKER"
check_samples attached

reader check --heap -- "$PROGRAMS/heap_answers_static" runtime
check_match "a static program's C library is no leak" '^0 Clean: ' "$status $(grep -v '^1$' <<<"$out")"
reader check --heap -- "$PROGRAMS/heap_answers_static" habits _exit
check_match "but its own blocks are" '^1 Leak: .* high; 4 blocks never freed' "$status $(lead)"
