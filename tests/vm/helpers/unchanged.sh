# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Real programs give the same output and status untraced, launched and attached.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"
# shellcheck source=tests/heap/jobs.bash
. "$SRC/tests/heap/jobs.bash"

WAY=(--uprobes)
load_memalloc start=0

# check_unchanged NAME
check_unchanged() {
	check_launched "$1"
	start_server bash -c "echo; read; $job"
	attach "$SERVER_PID"
	end_server
	wait "$TRACKER"
	check_eq "$1, attached" "$want" "$(<result)"
}
