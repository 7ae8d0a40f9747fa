#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: run.sh [--quick] [JOB...]
#
# Counts instructions in a guest with one CPU. A job is a name in jobs/ or the
# path of a script, and is written as a guest case is. The default is every job.
# --quick runs "overhead" alone, against the figures of bcc's last run.
#
# KERNEL (6.1) picks the kernel, LOADS some of the loads, PARAMS adds module
# parameters, and SCALE multiplies the rounds. CROWD is for the job "doctor".
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"
# shellcheck source=tests/vm/debian.sh
. "$VM/debian.sh"

JOBS_DIR=$SRC/tests/bench/jobs

# bcc comes first, as the others compare against it.
all_jobs() {
	local job

	[ "$KERNEL" != 6.1 ] || echo bcc
	for job in "$JOBS_DIR"/*.sh; do
		[ "$job" = "$JOBS_DIR/bcc.sh" ] || basename "$job" .sh
	done
}

select_kernel "${KERNEL:-6.1}"
if [ "${1-}" = --quick ]; then
	shift
	[ $# -gt 0 ] || set -- overhead
fi
# shellcheck disable=SC2046 # one word a job
[ $# -gt 0 ] || set -- $(all_jobs)
scripts=()
for job; do
	[[ $job == */* ]] || job=$JOBS_DIR/$job.sh
	[ -f "$job" ] || die "no job $job; choose from: $(all_jobs | xargs)"
	scripts+=("$job")
done

"$VM/build.sh" "$KERNEL" modules reader programs bench >/dev/null
export BENCH=$WORK/bench-module-$KERNEL BENCH_PROGRAMS=$WORK/bench-$KERNEL_ARCH
export BCC_FIGURES=$KERNEL_DIR/bcc LOADS=${LOADS-} PARAMS=${PARAMS-}
export SCALE=${SCALE-} CROWD=${CROWD-} RESULTS DEBUG_IMAGE=
[[ ${scripts[*]} != */drgn.sh* ]] || DEBUG_IMAGE=$(debian_debug_image)
mkdir -p "$WORK/runs" "$BCC_FIGURES"
RESULTS=${RESULTS:-$(mktemp -d "$WORK/runs/bench.XXXXXX")}
status=0
GUEST_ENV="BENCH BENCH_PROGRAMS BCC_FIGURES DEBUG_IMAGE LOADS PARAMS SCALE CROWD ${GUEST_ENV-}" \
	SMP=1 ICOUNT=1 "$VM/run.sh" --no-build "$KERNEL" "${scripts[@]}" ||
	status=$?
[ ! -e "$RESULTS/out/bcc" ] || cp "$RESULTS"/out/bcc* "$BCC_FIGURES"
exit $status
