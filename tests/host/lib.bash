# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# What a host test sources. It runs in an empty folder, and prints TAP.
# $MEMALLOC names the reader; without it, the one in userspace/ is built.
set -uo pipefail

SRC=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
MEMALLOC=$(realpath -m "${MEMALLOC:-$SRC/userspace/memalloc}")
SCRATCH=$(mktemp -d)
export TZ=UTC TMPDIR=$SCRATCH/tmp
tests=0
failures=0

finish() {
	local status=$?

	((!tests)) || echo "1..$tests"
	chmod -R u+w "$SCRATCH"
	rm -rf "$SCRATCH"
	exit $((status || failures))
}

trap finish EXIT
mkdir "$TMPDIR" "$SCRATCH/work"
cd "$SCRATCH/work" || exit

# Set $SYNTHESIZE to the program that synthesize.c describes.
build_synthesize() {
	local folder=${MEMALLOC%/*} output=()

	SYNTHESIZE=$folder/build/synthesize-recording
	if [ "$folder" != "$SRC/userspace" ]; then
		output=("O=$folder")
		# shellcheck disable=SC2034
		SYNTHESIZE=$folder/synthesize-recording
	fi
	make -s -C "$SRC/userspace" -f Makefile -f ../tests/host/synthesize.mk \
		"${output[@]}" all synthesize || exit
}

pass() {
	echo "ok $((++tests)) - $1"
}

# fail NAME [DETAIL...]
fail() {
	echo "not ok $((++tests)) - $1"
	failures=$((failures + 1))
	printf '%s\n' "${@:2}" | head -n 40 | cut -c -200 | sed 's/^/# /'
}

# skip NAME WHY
skip() {
	echo "ok $((++tests)) - $1 # SKIP $2"
}

# check NAME COMMAND...
check() {
	if [ $# -gt 1 ] && "${@:2}"; then
		pass "$1"
	else
		fail "$1" "failed: ${*:2}"
	fi
}

# check_eq NAME WANT GOT: two commands that print nothing do not agree.
check_eq() {
	if [[ $2 = *[![:space:]]* && $2 = "$3" ]]; then
		pass "$1"
	else
		fail "$1" "want: $2" "got:  $3"
	fi
}

# check_match NAME REGEX TEXT
check_match() {
	if [[ $2 && $3 ]] && grep -Eq -- "$2" <<<"$3"; then
		pass "$1"
	else
		fail "$1" "no line matches: $2" "$3"
	fi
}

# check_no_match NAME REGEX TEXT: TEXT has lines, and none matches.
check_no_match() {
	if [[ $3 ]] && ! grep -Eq -- "$2" <<<"$3"; then
		pass "$1"
	else
		fail "$1" "lines match: $2" "$(grep -E -- "$2" <<<"$3")"
	fi
}

# wait_until COMMAND...: poll until the command succeeds, for 30 s or more.
wait_until() {
	local tries

	for ((tries = 0; tries < 300; tries++)); do
		"$@" && return
		sleep 0.1
	done
	return 1
}

# check_refused NAME REGEX ARGUMENT...: status 2, one line of error, no output.
check_refused() {
	local error status

	error=$("$MEMALLOC" "${@:3}" 2>&1 >"$SCRATCH/stdout")
	status=$?
	if [[ $status = 2 && $error =~ $2 && $error != *$'\n'* &&
		! -s $SCRATCH/stdout ]]; then
		pass "$1"
	else
		fail "$1" "status $status, wanted 2 and: $2" "$error"
	fi
}

# totals RECORDING [OPTION...]: print "INTERVAL BYTES OBJECTS".
totals() {
	"$MEMALLOC" report --format json "$@" |
		jq -r '"\(.recording.interval) \(.total.bytes) \(.total.objects)"'
}
