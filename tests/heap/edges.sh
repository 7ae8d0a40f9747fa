# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Unusual frames, filters and full tables.

# On arm64 a handler returns into the vDSO, which is not a file.
[ "$(uname -m)" = x86_64 ] && handler_end=main || handler_end="cut"
track "$PROGRAMS/heap_calls" frames
check_owners "signal and realigned frames unwind; a deep stack is marked" "\
leak_deep heap 302 1 cut
leak_in_handler heap 300 1 $handler_end
leak_realigned heap 301 1 main"

track -z 105 -Z 110 "$PROGRAMS/heap_calls" family
check_owners "size filters are inclusive" \
	"$(awk '$3 >= 105 && $3 <= 110' <<<"$FAMILY")" .

track --max-memory 1M "$PROGRAMS/heap_calls" many
read -r _ _ _ kept _ <<<"$(owners)"
lost=$(awk '/events were dropped \(objects\)/ { print $2 }' report)
check "a full table drops blocks" test "${lost:-0}" -gt 0
check_eq "and counts every one" 20000 $((kept + lost))
check_match "and the total is a lower bound" '^Outstanding: at least' \
	"$(<report)"
