#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: run.sh [--all | --soak]
#
# Runs lint, the tests that need no guest, and guest cases; docs/testing.md says
# which, for each mode. The last line is the grand total.
set -uo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/vm/common.sh"

MAIN_KERNEL=6.1
# The oldest, the newest, the other architecture, and last the one to be compiled.
GATE_KERNELS="$MAIN_KERNEL 5.10 7.3 arm64 debug"
# Beside the main one, each of these lays its memory out in a way of its own.
DUMP_KERNELS="5.10 6.12 7.3 arm64 arm64-16k"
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
			exit failed > 0
		}' "$log" >>"$LOGS/counts"
}

# resumed_step NAME COMMAND...: unless it has passed with this very checkout.
resumed_step() {
	local record=$WORK/passed/${1// /-} inputs

	inputs=$(find . \( -name .git -o -name node_modules -o -name docs \) -prune \
		-o -type f -print0 | sort -z | xargs -0 md5sum | md5sum)
	if [ "$(cat "$record" 2>/dev/null)" = "$inputs" ]; then
		step "$1" echo "skip $1: unchanged since it passed"
	elif step "$@"; then
		mkdir -p "${record%/*}"
		echo "$inputs" >"$record"
	fi
}

make_reader() {
	locked "build-${WORK##*/}-reader" \
		make -s -j "$(nproc)" -C userspace "O=$WORK/reader-amd64" "$@"
}

host_steps() {
	local script promtool

	renice -n 10 $BASHPID >/dev/null
	step "unit tests" make_reader check
	promtool=$(tests/tool.sh promtool)
	export PATH=$PATH:${promtool%/*}
	for script in tests/host/*.sh; do
		step "${script%.sh}" bash "$script"
	done
	step "browser tests" make -s -C userspace check-web
	step lint tests/lint.sh
}

# Mostly builds. Their few guests take their turns between the others.
building_steps() {
	local way

	renice -n 10 $BASHPID >/dev/null
	resumed_step "real drivers" tests/drivers/run.sh
	for way in deb rpm source dkms prebuilt portable; do
		resumed_step "install $way" tests/install/run.sh $way
	done
	for way in deb rpm; do
		resumed_step "upgrade $way" tests/install/upgrade.sh $way
	done
}

# Prints what to run on a kernel, as the arguments of vm/run.sh.
selection_for() {
	select_kernel "$1"
	case $MODE:$KERNEL_VARIES in
	:*) echo --gate "$1" ;;
	*:distribution) echo --resume --tag distribution "$1" ;;
	*:features) echo --resume "$1" guest bare_kernel security_access ;;
	*:kmemleak) echo --resume "$1" scan_kmemleak ;;
	--all:* | *:races) echo --resume --differing "$1" ;;
	--soak:*) echo --resume "$1" ;;
	esac
}

guest_steps() {
	local kernel

	for kernel in $KERNELS; do
		# shellcheck disable=SC2046 # one word an argument
		step "guest $kernel" "$VM/run.sh" $(selection_for "$kernel")
	done
	for kernel in $MAIN_KERNEL ${MODE:+$DUMP_KERNELS}; do
		step "dumps $kernel" tests/dumps/run.sh "$kernel"
	done
	[ "$MODE" = --soak ] || return 0
	step reloads "$VM/soak.sh"
	step mutants tests/mutants.sh
}

# A guest takes one core, and this the other, so that each guest finds its kernel
# built for. A build that fails here fails again in its step, which shows why.
build_ahead() {
	local kernel

	for kernel; do
		JOBS=1 "$VM/build.sh" "$kernel"
	done >>"$LOGS/builds.log" 2>&1
}

# kernels_from PACKAGE: those of this run whose package's name begins so.
kernels_from() {
	local kernel

	for kernel in $KERNELS; do
		select_kernel "$kernel"
		[[ $KERNEL_PACKAGE != "$1"* ]] || echo "$kernel"
	done
}

print_slowest_cases() {
	echo "=== The slowest cases"
	awk '$1 == "--" && $3 == "took" {
		kernel = FILENAME
		gsub(/.*guest-|\.log$/, "", kernel)
		printf "%6d s  %s on %s\n", $4, $2, kernel
	}' "$LOGS"/guest-*.log | sort -rn | sed 10q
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
groups=(reader guest test web browser arm64)
KERNELS="$MAIN_KERNEL $(kernel_names | grep -vxF $MAIN_KERNEL)"
export LENGTH=short MEMALLOC=$WORK/reader-amd64/memalloc
case $MODE in
'') KERNELS=$GATE_KERNELS ;;
--all) ;;
--soak) LENGTH=soak ;;
*) die "usage: run.sh [--all | --soak]" ;;
esac
[ -z "$MODE" ] || groups+=(deb rpm upgrade)
cd "$SRC" || exit
unset MAKEFLAGS MAKELEVEL MFLAGS
tests/packages.sh "${groups[@]}" || die "cannot install the packages"
mkdir -p "$WORK/runs"
LOGS=$(mktemp -d "$WORK/runs/test.XXXXXX")

# A kernel that must first be compiled holds up neither the others nor the host's tests.
# shellcheck disable=SC2046 # one word a kernel
"$VM/kernel.sh" $(kernels_from linux-source) >"$LOGS/kernels.log" 2>&1 &
{ make_reader web && make_reader all; } || die "cannot build the reader"
"$VM/build.sh" $MAIN_KERNEL >/dev/null || die "cannot build for $MAIN_KERNEL"
# shellcheck disable=SC2046 # one word a kernel
{
	build_ahead $(kernels_from linux-image)
	build_ahead $(kernels_from linux-source) &
	host_steps
	wait
} >"$LOGS/host" 2>&1 &
{ [ -z "$MODE" ] || building_steps; } >"$LOGS/building" 2>&1 &
guest_steps
wait
cat "$LOGS"/{host,building}
print_slowest_cases
print_totals
