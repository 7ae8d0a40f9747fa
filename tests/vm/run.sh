#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: run.sh [--gate | --differing | --tag TAG] [--no-build] [--resume] KERNEL [CASE...]
#
# Builds for KERNEL, boots it and runs the cases: names in cases/, or paths of
# scripts. With none, it runs all that fit the kernel. --gate takes those that
# make test runs on it, --differing those that depend on what sets it apart, and
# --tag those with a tag. --resume skips the cases that have passed with the same
# inputs. The last line is the total.
#
# SMP, MEM, APPEND, ICOUNT, PARALLEL and LIMIT override the cases' header lines.
# LENGTH is "short" or "soak", for the cases that can run at either.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/vm/qemu.sh
. "$VM/qemu.sh"
# shellcheck source=tests/vm/cases.sh
. "$VM/cases.sh"

default_cases() {
	local script

	for script in "$VM"/cases/*.sh; do
		is_for_kernel "$script" || continue
		case $SELECTION in
		'') ;;
		--gate) is_in_gate "$script" || continue ;;
		--differing) can_differ "$script" || continue ;;
		*) has_tag "$script" "$SELECTION" || continue ;;
		esac
		echo "$script"
	done
}

find_case() {
	if [[ $1 == */* && -f $1 ]]; then
		realpath "$1"
	elif [ -f "$VM/cases/${1%.sh}.sh" ]; then
		echo "$VM/cases/${1%.sh}.sh"
	else
		die "no case '$1' in $VM/cases"
	fi
}

limit_of() {
	local slowness=1

	[[ $KERNEL != debug && $KERNEL != kcsan && $KERNEL_ARCH == amd64 ]] || slowness=3
	echo "${LIMIT:-$(($(header "$1" limit 150) * slowness))}"
}

# host_verdict VERDICT SCRIPT TEXT
host_verdict() {
	echo "$1 $(basename "$2" .sh): $3" | tee -a "$RESULTS/verdicts"
}

# shellcheck disable=SC2034 # the loop at the end reads the variables
write_job() {
	local job=$1 ICOUNT script name

	IFS='|' read -r _ _ _ ICOUNT _ <<<"$2"
	shift 2
	mkdir -p "$job"
	touch "$job"/{output,started,progress,finished,verdicts}
	for script; do
		[[ $script == "$SRC"/* ]] || script=/host$script
		echo "$script"
	done >"$job/cases"
	local USERLAND MODULES=$WORK/$KERNEL/tests/fixtures/modules
	local BUILD=$WORK/$KERNEL MEMALLOC_MODULE=$WORK/$KERNEL/memalloc.ko
	local MEMALLOC=$WORK/reader-$KERNEL_ARCH/memalloc OUT=/job/out
	local PROGRAMS=$WORK/programs-$KERNEL_ARCH
	local TRACKER_MODULE=$WORK/tracker-$KERNEL/memalloc.ko
	local RELEASE=$RELEASE_DIR/$KERNEL
	USERLAND=$(userland)
	mkdir "$job/out"
	for name in SRC CACHE KERNEL KERNEL_DIR USERLAND BUILD MODULES PROGRAMS \
		MEMALLOC MEMALLOC_MODULE TRACKER_MODULE RELEASE OUT ICOUNT LENGTH ${GUEST_ENV-}; do
		echo "export $name=${!name@Q}"
	done >"$job/environment"
}

# Runs while the guest does, so that an interruption loses only one case.
record_results() {
	local job=$1 finished script

	mapfile -t finished <"$job/finished"
	for script in "${finished[@]:RECORDED}"; do
		[ -z "${INPUTS[$script]-}" ] ||
			record_result "$script" "${INPUTS[$script]}" "$job/verdicts"
	done
	RECORDED=${#finished[@]}
}

# Passes on what a case has asked of QEMU's monitor, with ask_qemu.
relay_to_monitor() {
	[ -e "$1/ask" ] || return 0
	cat "$1/ask" 1<>"$MONITOR.in"
	rm "$1/ask"
}

# Stops the guest when a case, or the start-up before it, passes its limit.
watch_guest() {
	local job=$1 current=0 deadline=$((SECONDS + BOOT_LIMIT_S)) started steps

	while kill -0 "$GUEST" 2>/dev/null; do
		record_results "$job"
		relay_to_monitor "$job"
		mapfile -t started <"$job/started"
		mapfile -t steps <"$job/progress"
		if ((${#started[@]} && ${#started[@]} + ${#steps[@]} != current)); then
			current=$((${#started[@]} + ${#steps[@]}))
			deadline=$((SECONDS + $(limit_of "${started[-1]#/host}")))
		elif ((SECONDS > deadline)); then
			touch "$job/timed-out"
			end_hung_guest "$job"
			return
		fi
		sleep 0.2
	done
}

run_guest() (
	local job=$1 RECORDED=0

	IFS='|' read -r SMP MEM APPEND ICOUNT PARALLEL QEMU_ARGUMENTS <<<"$2"
	take_guest_lock
	# Every other guest waits for this one, so it sheds its caller's niceness if it may.
	renice --priority 0 $BASHPID >/dev/null 2>&1 || true
	start_guest "$job" || exit 0
	trap 'kill "$GUEST" 2>/dev/null || true' EXIT
	tail -n +1 -f -s 0.1 --pid "$GUEST" "$job/output" 7<&- 8>&- &
	watch_guest "$job" 2>/dev/null
	record_results "$job"
	wait
)

# A panic ends with every task's stack, which would hide its cause.
print_console() {
	cat "$1/qemu.log" "$1/console" |
		awk '{ print } /Kernel panic/ { left = 40 } left && !--left { exit }' |
		tail -n 120 || true
}

# run_group SETTINGS SCRIPT...: after a crash, the rest get a fresh guest.
run_group() {
	local settings=$1 job why

	shift
	while [ $# -gt 0 ]; do
		job=$RESULTS/boot-$((++BOOTS))
		write_job "$job" "$settings" "$@"
		run_guest "$job" "$settings"
		rm -f "$job"/{disk-?,monitor.in,monitor.out}
		cat "$job/verdicts" >>"$RESULTS/verdicts"
		cp -rT "$job/out" "$RESULTS/out"
		shift "$(wc -l <"$job/finished")"
		[ $# -gt 0 ] || break
		why="the guest crashed"
		[ -s "$job/started" ] || why="the guest did not start"
		[ ! -e "$job/timed-out" ] || why="the guest ran past its limit"
		print_console "$job"
		[ ! -s "$job/progress" ] ||
			echo "The last progress: $(tail -n 1 "$job/progress")"
		host_verdict FAIL "$1" "$why; see $job/console"
		[ -s "$job/started" ] || break
		shift
	done
}

run_cases() {
	local script key order=() group
	local -A groups=()

	for script; do
		# What any other script reads is not known.
		[[ $script != "$VM"/cases/* ]] || INPUTS[$script]=$(inputs_of "$script")
		if ! is_for_kernel "$script"; then
			host_verdict skip "$script" "it is for another kernel"
		elif ! has_its_tools "$script"; then
			host_verdict skip "$script" "it runs the host's x86-64 programs"
		elif [ "$RESUME" ] && has_passed "$script" "${INPUTS[$script]-none}"; then
			host_verdict skip "$script" "unchanged since it passed"
		else
			rm -f "$(record_of "$script")"
			key=$(settings_of "$script")
			! has_tag "$script" alone || key=$script
			[ "${groups[$key]-}" ] || order+=("$key")
			groups[$key]+=$script$'\n'
		fi
	done
	for key in "${order[@]}"; do
		mapfile -t group < <(printf %s "${groups[$key]}")
		run_group "$(settings_of "${group[0]}")" "${group[@]}"
	done
}

print_total() {
	awk -v logs="$RESULTS" '
		{ count[$1]++ }
		$1 == "FAIL" { failures = failures $0 "\n" }
		END {
			if (count["FAIL"])
				print "Failures:\n" failures "Logs: " logs
			printf "%d passed, %d failed", count["ok"], count["FAIL"]
			print count["skip"] ? ", " count["skip"] " skipped" : ""
			exit count["FAIL"] > 0
		}' "$RESULTS/verdicts"
}

declare -A INPUTS=()
SELECTION='' RESUME='' LENGTH=${LENGTH-} BOOTS=0 build=yes scripts=()
while [[ ${1-} == -* ]]; do
	case $1 in
	--gate | --differing) SELECTION=$1 ;;
	--tag) SELECTION=${2:?--tag needs a tag} && shift ;;
	--no-build) build= ;;
	--resume) RESUME=yes ;;
	*) die "unknown option $1" ;;
	esac
	shift
done
[ $# -ge 1 ] || die "usage: run.sh [OPTION...] KERNEL [CASE...]"
[[ $LENGTH =~ ^(short|soak|)$ ]] || die "LENGTH is short or soak"
select_kernel "$1"
shift
for name; do
	scripts+=("$(find_case "$name")")
done
[ $# -gt 0 ] || mapfile -t scripts < <(default_cases)
[ ${#scripts[@]} -gt 0 ] || die "no case is selected"

"$VM/kernel.sh" "$KERNEL" >/dev/null
# shellcheck disable=SC2046 # one word a part
[ -z "$build" ] || "$VM/build.sh" "$KERNEL" modules reader programs $(
	for script in "${scripts[@]}"; do header "$script" builds; done) >/dev/null
mkdir -p "$WORK/runs"
find "$WORK/runs" -mindepth 1 -maxdepth 1 -mtime +1 -exec rm -rf {} +
RESULTS=${RESULTS:-$(mktemp -d "$WORK/runs/$KERNEL.XXXXXX")}
ln -sfn "$RESULTS" "$WORK/last"
touch "$RESULTS/verdicts"
digest_inputs 2>/dev/null || true
run_cases "${scripts[@]}"
print_total
