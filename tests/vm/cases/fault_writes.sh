# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: sanitizers
# gate: debug
#
# Random bytes, overlong lines and partial writes are refused by every file that
# can be written, and change nothing.
# shellcheck source=tests/vm/helpers/safety.sh
. "$SRC/tests/vm/helpers/safety.sh"

load_memalloc min_size=64 max_size=1M comm=kept
before=$(describe_settings)

for dir in $FILES $DEBUGFS_FILES; do
	[ "$dir" = $FILES ] || kernel_has CONFIG_DEBUG_FS || continue
	mapfile -t writable < <(find "$dir" -type f -perm -u+w)
	check "$dir has files to write" test ${#writable[@]} -gt 20
	check "each refuses every bad write" "$PROGRAMS/bad_writes" "${writable[@]}"
done

exec {control}>$FILES/control
check_fails "half a command is refused" printf st 1>&"$control" 2>/dev/null
check_fails "and so is its other half" printf op 1>&"$control" 2>/dev/null
exec {control}>&-

check_eq "nothing has changed" "$before" "$(describe_settings)"
unload_memalloc
check_all_memory_is_back
