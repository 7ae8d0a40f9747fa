#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: profile.sh LOAD
#
# Prints the instructions that memalloc adds to one round of a load, by
# function. QEMU logs every instruction, so code that runs with interrupts off is
# counted too. KERNEL and PARAMS are as for run.sh.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

# Reads QEMU's log. Prints "PASS ADDRESS COUNT" for what lies between marks.
count_addresses() {
	awk -F / -v mark="$1" '
		$2 == mark "" { marks++ }
		marks % 2 && NF > 1 { count[(marks + 1) / 2 " " $2]++ }
		END { for (key in count) print key, count[key] }'
}

# Does as the guest asks, by the files that it makes in the folder.
serve_guest() {
	local out=$1 pass

	for pass in untraced traced; do
		until [ -e "$out/$pass.ready" ]; do sleep 0.1; done
		if [ $pass = untraced ]; then
			exec 5<>"$SCRATCH/log"
			count_addresses "$(<"$out/mark")" <"$SCRATCH/log" 5>&- \
				>"$SCRATCH/counts" &
		fi
		printf '%s\n' "singlestep on" "logfile $SCRATCH/log" \
			"log exec,nochain" >&3
		sleep 1
		touch "$out/$pass.go"
		until [ -e "$out/$pass.done" ]; do sleep 0.1; done
		printf '%s\n' "log none" "singlestep off" >&3
	done
	sleep 1
	exec 5>&-
	wait
}

print_by_function() {
	{
		awk '{ print $1, 0, $3 ($4 ? " " $4 : "") }' "$1/kallsyms"
		awk '{ print $2, $1, $3 }' "$SCRATCH/counts"
	} | LC_ALL=C sort | awk -v rounds="$(<"$1/rounds")" '
		$2 == 0 { name = $3 " " $4; next }
		{ added[name ? name : "(user space)"] += $2 == 2 ? $3 : -$3 }
		END {
			for (name in added) {
				total += added[name]
				if (added[name] >= rounds || added[name] <= -rounds)
					printf "%8d %s\n", added[name] / rounds, name
			}
			printf "%8d in all\n", total / rounds
		}' | sort -rn
}

[ $# = 1 ] || die "usage: profile.sh LOAD"
SCRATCH=$(mktemp -d)
trap 'kill "$server" 2>/dev/null || true; rm -r "$SCRATCH"' EXIT
mkfifo "$SCRATCH"/{monitor.in,monitor.out,log}
exec 3<>"$SCRATCH/monitor.in"
serve_guest "$SCRATCH/results/boot-1/out" &
server=$!
mkdir "$SCRATCH/results"
MONITOR=$SCRATCH/monitor LOADS=$1 RESULTS=$SCRATCH/results \
	"$SRC/tests/bench/run.sh" "$SRC/tests/bench/profile-guest.sh" >&2
wait $server
print_by_function "$SCRATCH/results/out"
