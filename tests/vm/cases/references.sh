# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# gate: 6.1
# depends: version arch
# limit: 400
#
# --refs names the get that has no put, in every format.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

export MEMALLOC_DEBUG_PATH=$MODULES
RUN=/sys/module/sessions/parameters/run

# check_sessions ACTION OPTION...
check_sessions() {
	progress "$*"
	reader check -n 6 --settle 0 "${@:2}" -- sh -c "echo $1 >$RUN"
}

answer() {
	field "$1" 'references  '
}

reader check --refs=41 -- true
check_refusal "an offset that no count can have is refused" "a multiple of 4 .* not '41'"
reader leaks --refs --no-scan
check_refusal "it cannot do without a scan" "no-scan does not go with --refs"

load_memalloc start=0
insmod "$MODULES/sessions.ko"

check_sessions 'serve 200 200'
check_match "objects that only have a small number leak" '^1 Leak: ' "$status $(lead)"
check_no_match "but do not suggest --refs" ' --refs names it' "$out"
check_sessions 'file 1 1'
check_match "a leak whose type has a count above zero does" \
	'^1 Leak: .* Next: .* --refs names it\.' "$status $(lead)"

check_sessions 'serve 200 200' --refs --package -o refs -l 0
check_no_match "no put is counted twice" 'session.*; -1 references$' "$err"
check_eq "one put in 200 is missing, in the word that is a count" \
	"1 1 never put, in the count at +40" "$status $(answer references)"
check_match "the get is named, with its line" '^session_ioctl[+.].* \[sessions\] .*sessions\.c:[0-9]+$' \
	"$(answer taken_by)"
check_match "and the put that the others have" '^session_ioctl[+.].* \[sessions\]' "$(answer missing_put)"
check_eq "with confidence" "high; 5 of 5 leaked objects show it" \
	"$(answer taken_confidence); $(answer taken_evidence)"
check_match "the first lines tell it" \
	'References: 1 never put, .* taken by session_ioctl.* Next: .* put in session_ioctl' "$(lead)"
want=$(grep -A 4 '^references  ' <<<"$out")
reader report refs.tar.gz
check_eq "the package has it" "$want" "$(grep -A 4 '^references  ' <<<"$out")"
reader report --format paste refs.tar.gz
check_match "so has the paste form" '\|Taken by: session_ioctl.*\|The reference is taken in:\|.*\|    sessions_serve' \
	"${out//$'\n'/|}"
reader report --format json refs.tar.gz
check_match "and JSON, with the stack as a list" '"taken_by":"session_ioctl.*"taken_stack":\["' \
	"${out//[[:space:]]/}"

check_sessions 'cache 8 4' --refs
check_match "a get on another CPU, whose put is in an RCU callback" \
	'^cache_insert[+.].* cache_evict[+.]' "$(answer taken_by) $(answer missing_put)"

check_sessions 'channel 2 2' --refs
check_match "of two counts, the one that holds the other is blamed" \
	'^1 never put, in the count at \+4 channel_poll[+.].* high$' \
	"$(answer references) $(answer taken_by) $(answer taken_confidence)"

check_sessions 'serve 1 1' --refs=0x28
check_match "where all objects leak, the history shows the get" \
	'history:\|    \+1\|.*\|    \+1, never put\|(.*\|)?        session_ioctl[^|]*\|.*\|    -1\|' "${out//$'\n'/|}"

check_sessions 'percpu 1 1' --refs
check_match "a per-CPU count is told" '^1 not followed: .* per-CPU count' "$status $(answer references)"
