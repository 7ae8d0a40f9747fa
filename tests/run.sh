#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: run.sh [--smoke | --all]
#
# Runs lint, the tests that need no guest, the guest cases on 6.1, and those for
# the debug kernel. --smoke adds the cases so tagged on the other kernels, and
# --all runs every case on every kernel. The last line is the grand total.
set -uo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/vm/common.sh"

MAIN_KERNEL=6.1
TOTAL_LINE='^[0-9]+ passed, [0-9]+ failed(, [0-9]+ skipped)?$'

# step NAME COMMAND...: run a command that prints TAP or the rig's verdicts, and
# record its counts. To fail without a failed test, or to run none, is a failure.
step() {
	local name=$1 start=$SECONDS log=$LOGS/${1//[ \/]/-}.log status

	shift
	echo "=== $name"
	"$@" 2>&1 </dev/null | grep --line-buffered -Ev "$TOTAL_LINE" | tee "$log"
	status=${PIPESTATUS[0]}
	awk -v name="$name" -v status="$status" -v time=$((SECONDS - start)) '
		/^Failures:$/ { exit }
		/^skip / || /^ok .*# (SKIP|skip)/ { skipped++; next }
		/^ok / { passed++ }
		/^(not ok|FAIL) / { failed++ }
		END {
			if (!failed && (status || passed + skipped == 0))
				failed = 1
			print passed + 0, failed + 0, skipped + 0, time, name
		}' "$log" >>"$LOGS/counts"
}

make_reader() {
	locked "build-${WORK##*/}-reader" \
		make -s -j "$(nproc)" -C userspace "O=$WORK/reader-amd64" "$@"
}

host_steps() {
	local script promtool

	renice -n 5 $BASHPID >/dev/null
	step "unit tests" make_reader check
	promtool=$(tests/tool.sh promtool)
	export MEMALLOC=$WORK/reader-amd64/memalloc PATH=$PATH:${promtool%/*}
	for script in tests/host/*.sh; do
		step "${script%.sh}" bash "$script"
	done
	step "browser tests" make -s -C userspace check-web
	step lint tests/lint.sh
}

guest_steps() {
	local kernel

	if [ "$MODE" = --all ]; then
		for kernel in $(kernel_names); do
			[ "$kernel" = bare ] ||
				step "guest $kernel" "$VM/run.sh" --all "$kernel"
		done
		step "guest bare" "$VM/run.sh" bare guest bare_kernel security_access
		step install tests/install/run.sh
		return
	fi
	step "guest $MAIN_KERNEL" "$VM/run.sh" $MAIN_KERNEL
	[ -z "$MODE" ] || for kernel in $(kernel_names); do
		case $kernel in
		"$MAIN_KERNEL" | debug | bare) ;;
		*) step "guest $kernel" "$VM/run.sh" --tag smoke "$kernel" ;;
		esac
	done
	step "guest debug" "$VM/run.sh" --tag debug debug
}

print_totals() {
	echo "=== Summary (logs in $LOGS)"
	awk '
		{
			passed += $1; failed += $2; skipped += $3
			counts = sprintf("ok %4d  not ok %2d  skip %2d  %4d s", $1, $2, $3, $4)
			$1 = $2 = $3 = $4 = ""
			printf "%-28s %s\n", substr($0, 5), counts
		}
		END {
			printf "%d passed, %d failed", passed, failed
			print skipped ? ", " skipped " skipped" : ""
			exit failed > 0
		}' "$LOGS/counts"
}

MODE=${1-}
groups=(reader guest test web browser)
case $MODE in
'') ;;
--smoke) groups+=(arm64) ;;
--all) groups+=(arm64 deb rpm) ;;
*) die "usage: run.sh [--smoke | --all]" ;;
esac
cd "$SRC" || exit
unset MAKEFLAGS MAKELEVEL MFLAGS
tests/packages.sh "${groups[@]}" || die "cannot install the packages"
mkdir -p "$WORK/runs"
LOGS=$(mktemp -d "$WORK/runs/test.XXXXXX")

# The debug kernel's build takes the CPU time that the rest leaves. If it fails,
# its step tries again and shows why.
"$VM/kernel.sh" debug >"$LOGS/debug-kernel.log" 2>&1 &
{ make_reader web && make_reader all; } || die "cannot build the reader"
host_steps >"$LOGS/host" 2>&1 &
guest_steps
wait
cat "$LOGS/host"
print_totals
