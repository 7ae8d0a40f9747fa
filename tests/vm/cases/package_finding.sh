# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# A package keeps the finding, and what a stranger needs to act on it.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

export MEMALLOC_DEBUG_PATH=/nonexistent

member() {
	tar -xzOf hunt.tar.gz "$1"
}

# From the verdict on.
without_addresses() {
	sed -En '/^Leak:/,$ { s/^( +)0x[0-9a-f]+ /\1/; p }'
}

load_hunts
echo receive >$HUNTS/drip
# shellcheck disable=SC2016 # for the other shell
reader leaks --settle 0 --kernel --package -o crash -- sh -c 'kill -SEGV $$'
reader report crash.tar.gz
check_match "a package says how the workload ended" \
	'Workload: sh .*(SEGV|Segmentation).* Exit status: [13] ' "${out//$'\n'/ }"

reader leaks -d 0m8.5s --settle 1 --module hunts --package -o hunt
check_status "the drip is a leak" 1
live=$out
rmmod hunts

reader report hunt.tar.gz
check_eq "report prints what the command printed" "$(without_addresses <<<"$live")" \
	"$(without_addresses <<<"$out")"
check_match "with the command and its status" \
	'Command: .* leaks -d 0m8.5s --settle 1 .* Exit status: 1 ' "${out//$'\n'/ }"
for end in start end; do
	check_match "meminfo at the $end" '^MemTotal:' "$(member host/meminfo.$end)"
	check_match "slabinfo at the $end" '^kmalloc-2k ' "$(member host/slabinfo.$end)"
done
check_eq "the taint" "$(</proc/sys/kernel/tainted)" "$(member host/taint)"
check_match "the modules, without addresses" '^hunts \(OE?\)$' "$(member host/modules)"
check_eq "the build id of the driver" \
	"$(member report.json | jq -r '.recording.build_ids[] | select(.module == "hunts").id' |
		grep -cxE '[0-9a-f]{40}')" 1
check_eq "report.json says who frees the others" true \
	"$(member report.json | jq 'any(.stacks[]; .freed_stack.objects > 0)')"

reader report hunt.tar.gz --format paste
check_match "the paste form has the verdict, the rate and both stacks" \
	"^Kernel: [0-9].* Verdict: growing.* Rate: [0-9]+ B a minute .* hunt_receive.* freed by: .* hunt_consume" \
	"${out//$'\n'/ }"

for name in OUT.HTML out.htm; do
	echo @MEMALLOC_DATA@ >template
	MEMALLOC_WEB_TEMPLATE=template reader report hunt.tar.gz -o $name
	check_eq "$name is a page" memalloc-report "$(jq -r .format $name)"
done

if ! kernel_has CONFIG_DEBUG_INFO; then
	skip "report --source" "modules of this kernel have no debug information"
	exit 0
fi
MEMALLOC_DEBUG_PATH=$MODULES reader report hunt.tar.gz --source
check_match "lines are added later, with the driver gone" \
	' hunt_receive\+.* .*hunts\.c:[0-9]+$' "$out"
mkdir other
cp "$MODULES/leaky_driver.ko" other/hunts.ko
MEMALLOC_DEBUG_PATH=other reader report hunt.tar.gz --source
check_no_match "but never from another build" '\.c:[0-9]' "$out"
check_match "which is named" hunts "$err"
