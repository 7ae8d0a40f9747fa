# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: alone host-tools
# depends: nothing
# limit: 300
#
# A census with tracking, in packages, on a hardened host, and when it cannot go on.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

reader census --cache absent
check_refusal "an unknown cache is refused" "no slab cache named 'absent'"
reader census --pages --cgroups
check_refusal "so are two questions at once" 'only one of'

hoard chained 60000
hoard lost 20000
reader doctor -d 1
check_match "doctor names what is large, though it has stopped" \
	'^Next: memalloc census --cache kmalloc-1k$' "$out"

load_hunts
echo ring 20 >"$HUNTS/run"
census --pages
check_json "a page pool has its pages in flight" \
	'.page_pools == [{ name: "no device", bytes: (1280 * 4096), pages_in_flight: 1280 }]'
rmmod hunts

"$MEMALLOC" census --cache kmalloc-1k >report.txt &
sleep 2
kill -INT $!
wait $!
check_match "Ctrl+C gives what is known, with status 3" '^3 Interrupted' \
	"$? $(grep Interrupted report.txt)"
check_no_match "and calls nothing lost" 'held_by +nothing' "$(<report.txt)"

echo 2 >/proc/sys/kernel/kptr_restrict
# It keeps growing, so its head is in a slab that is newer than the census.
while sleep 0.2; do
	hoard chained 8
done &
census --cache kmalloc-1k -d 2 --package -o late
kill $!
check_shape "with addresses hidden, the module names a chain's head" 100 '^hoard_chain .hoard.$'
check_json "and the new objects name the stack" '.shapes[0].likely_stack.owner == "hoard_link"'
check "it is unloaded again" test ! -e /proc/memalloc
check_eq "the package has the same JSON" "$out" "$("$MEMALLOC" report late.tar.gz --format json)"
check_match "and the text" '^likely_stack +hoard_link\+' "$("$MEMALLOC" report late.tar.gz)"
check_no_match "and no address" 'ffff[0-9a-f]{12}' "$(tar -xzOf late.tar.gz | strings)"
echo 0 >/proc/sys/kernel/kptr_restrict

echo integrity >/sys/kernel/security/lockdown
census --cache kmalloc-512
check_shape "it works under integrity lockdown" 100 '^nothing$'
echo confidentiality >/sys/kernel/security/lockdown
reader census --pages
check_refusal "confidentiality lockdown is the reason for a refusal" 'confidentiality lockdown'
