# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
# gate: 6.1
#
# --package with the main command, every format of it, and a live report.

FILL='.stacks[] | select(.owner == "named_cache_fill").bytes'

# sum COLUMN REGEX
sum() {
	awk "/$2/ { sum += \$$1 } END { printf \"%.0f\", sum }"
}

"$MEMALLOC" --package -o hunt -t 1 -z 257 -Z 400 >live.txt &
reader=$!
wait_until grep -q Attaching live.txt
insmod "$MODULES/named_cache.ko" 'name=a\x22<b\xff'
held=$((100 * $(slot_size $'a"<b\xff')))
check_eq "a live report reads along" $held \
	"$("$MEMALLOC" report --format json 2>errors | jq "$FILL")"
check_no_match "without tracking anew" 'nothing was being' "$(<errors)"
kill -TERM $reader
check "the reader ends well" wait $reader
check "the database has gone into the package" test -e hunt.tar.gz -a ! -e hunt.db
check "the module is gone" test ! -e /proc/memalloc
rmmod named_cache

chmod a+rx . && chmod a+r hunt.tar.gz
cp "$MEMALLOC" reader
TMPDIR=/tmp setpriv --reuid 65534 ./reader report hunt.tar.gz --format json >hunt.json
check_eq "anyone can read every stack, whatever -t said" $held "$(jq "$FILL" hunt.json)"
check_eq "a name stays text" $held \
	"$(jq '.caches[] | select(.name == "a\"<b\\xff").bytes' hunt.json)"
check_eq "it holds the kernel's version" "$(uname -r)" "$(jq -r .recording.kernel hunt.json)"
check_eq "and the filters" '{"min_size":"257","max_size":"400"}' \
	"$(jq -c .recording.filters hunt.json)"
"$MEMALLOC" report hunt.tar.gz -t 0 >hunt.txt
check_eq "it closes as the last live report did" "$(tail -n 1 live.txt)" "$(tail -n 1 hunt.txt)"

total=$(jq .total.bytes hunt.json)
check_eq "text has the same total" "$total" "$(sum 2 '^alloc_size' <hunt.txt)"
check_eq "folded has the same total" "$total" \
	"$("$MEMALLOC" report -l 3 hunt.tar.gz --format folded | sum NF .)"
check_eq "prometheus has the same total" "$total" \
	"$("$MEMALLOC" report hunt.tar.gz --format prometheus | sum NF ^memalloc_stack_)"

tar -xzf hunt.tar.gz
check_eq "the text is what was printed, less the addresses" \
	"$(sed -E 's/^    0x[0-9a-f]{16}/    0x0000000000000000/' live.txt)" "$(<report.txt)"
check_eq "the database has no address" 0 \
	"$(sqlite3 memalloc.db 'SELECT sum(ifnull(address OR offset >> 32, 0)) FROM frames')"
