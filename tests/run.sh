#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: run.sh [--ci | --all | --soak]
#
# Runs lint, the tests that need no guest, and guest cases; docs/testing.md says
# which, for each mode. The last line is the grand total.
set -uo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/vm/common.sh"

MAIN_KERNEL=6.1
# The oldest, the newest and the other architecture. debug and bare are 6.12.
SMOKE_KERNELS="5.10 7.3 arm64"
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
	local script promtool way

	renice -n 5 $BASHPID >/dev/null
	step "unit tests" make_reader check
	promtool=$(tests/tool.sh promtool)
	export MEMALLOC=$WORK/reader-amd64/memalloc PATH=$PATH:${promtool%/*}
	for script in tests/host/*.sh; do
		step "${script%.sh}" bash "$script"
	done
	step "browser tests" make -s -C userspace check-web
	step lint tests/lint.sh
	[ "$MODE" = --all ] || return 0
	# Mostly builds, which the guests need not wait for.
	for way in deb rpm source dkms prebuilt portable; do
		resumed_step "install $way" tests/install/run.sh $way
	done
	for way in deb rpm; do
		resumed_step "upgrade $way" tests/install/upgrade.sh $way
	done
}

# guest KERNEL [OPTION...]
guest() {
	step "guest $1" "$VM/run.sh" "${@:2}" "$1"
}

# The stock kernels but the main one.
other_kernels() {
	awk '/^[^#]/ && $4 ~ /^linux-image-/ && $5 != "main" { print $1 }' "$VM/kernels"
}

distribution_kernels() {
	kernel_names | grep '^like-'
}

# every_guest SELECTION: debug comes last, as it must first be built.
every_guest() {
	local kernel

	for kernel in $MAIN_KERNEL $(other_kernels) debug; do
		guest "$kernel" --resume "$1"
	done
	for kernel in $(distribution_kernels); do
		guest "$kernel" --resume --tag distribution
	done
	step "guest kmemleak" "$VM/run.sh" --resume kmemleak scan_kmemleak
}

bare_guest() {
	step "guest bare" "$VM/run.sh" "$@" bare guest bare_kernel security_access
}

guest_steps() {
	local kernel

	case $MODE in
	'')
		guest $MAIN_KERNEL
		step "guest debug" "$VM/run.sh" debug kunit allocinfo{,_verify} security_lockdown
		;;
	--ci)
		export LENGTH=short
		guest $MAIN_KERNEL --all
		for kernel in $SMOKE_KERNELS; do
			guest "$kernel" --tag smoke
		done
		guest debug --tag debug
		bare_guest
		;;
	--all)
		export LENGTH=short
		every_guest --differing
		bare_guest --resume
		;;
	--soak)
		export LENGTH=soak
		every_guest --all
		step reloads "$VM/soak.sh"
		step mutants tests/mutants.sh
		;;
	esac
}

# Runs beside the guests, so that each finds its kernel built for. A step tries
# a failed build again, and shows why it failed.
build_ahead() {
	local kernel kernels=debug

	case $MODE in
	--ci) kernels="$SMOKE_KERNELS debug bare" ;;
	--*) kernels="$(other_kernels) debug $(distribution_kernels) bare" ;;
	esac
	for kernel in $kernels; do
		JOBS=1 "$VM/build.sh" "$kernel"
	done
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
--ci | --soak) groups+=(arm64) ;;
--all) groups+=(arm64 deb rpm) ;;
*) die "usage: run.sh [--ci | --all | --soak]" ;;
esac
cd "$SRC" || exit
unset MAKEFLAGS MAKELEVEL MFLAGS
tests/packages.sh "${groups[@]}" || die "cannot install the packages"
mkdir -p "$WORK/runs"
LOGS=$(mktemp -d "$WORK/runs/test.XXXXXX")

# A kernel's build takes the CPU time that the rest leaves.
"$VM/kernel.sh" debug ${MODE:+bare} >"$LOGS/kernels.log" 2>&1 &
{ make_reader web && make_reader all; } || die "cannot build the reader"
"$VM/build.sh" $MAIN_KERNEL >/dev/null || die "cannot build for $MAIN_KERNEL"
build_ahead >"$LOGS/builds.log" 2>&1 &
host_steps >"$LOGS/host" 2>&1 &
guest_steps
wait
cat "$LOGS/host"
print_totals
