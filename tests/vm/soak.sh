#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: soak.sh [KERNEL [CYCLES]]
#
# Runs the case fault_reload in a series of short guests, until the module has
# been loaded and unloaded CYCLES times. Run again, it goes on where it stopped,
# unless the module or the case has changed. Every guest's logs are kept.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/common.sh"

CASE=$VM/cases/fault_reload.sh
export RELOADS=25 GUEST_ENV=RELOADS

# run_guest DIR: a guest that is interrupted leaves no result, and runs again.
run_guest() {
	local result=failed

	rm -rf "$1"
	mkdir -p "$1"
	RESULTS=$1 "$VM/run.sh" --no-build "$KERNEL" "$CASE" >"$1/log" 2>&1 || true
	grep -q '^[0-9]* passed, ' "$1/log" || die "no verdict; see $1/log"
	grep -q ^FAIL "$1/verdicts" || result=passed
	echo $result >"$1/result"
}

cycles=${2:-1000}
[[ $# -le 2 && $cycles =~ ^[1-9][0-9]*$ ]] ||
	die "usage: soak.sh [KERNEL [CYCLES]]"
select_kernel "${1:-6.12}"
[ "$KERNEL_ARCH" = amd64 ] || die "only x86-64 guests have stress-ng"
build=$("$VM/build.sh" "$KERNEL")
soak=$WORK/soak/$KERNEL${PARALLEL:+-parallel}-$(
	cat "$build/memalloc.ko" "$CASE" | md5sum | cut -c 1-8)
mkdir -p "$soak"
exec 6>"$soak/lock"
flock -n 6 || die "this soak is running already"
echo "Logs: $soak"

passed=0 failed=0
for ((first = 1; first <= cycles; first += RELOADS)); do
	dir=$soak/$first
	[ -s "$dir/result" ] || run_guest "$dir"
	result=$(<"$dir/result")
	name="cycles $first to $((first + RELOADS - 1))"
	if [ "$result" = passed ]; then
		echo "ok - $name"
		passed=$((passed + 1))
	else
		failed=$((failed + 1))
		echo "not ok - $name"
		sed 's/^/# /' "$dir/log"
	fi
done
echo "$passed passed, $failed failed"
[ $failed = 0 ]
