# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools alone
# depends: version
# mem: 1G
# append: crashkernel=320M
# limit: 300
# builds: kexec
#
# A driver leaks until the kernel panics, and kdump's files name it. The crash kernel
# boots as any guest does, and so runs this case again.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

if ! kernel_has CONFIG_PROC_VMCORE; then
	skip "$CASE" "this kernel has no kdump"
	exit 0
fi

if [ ! -e /proc/vmcore ]; then
	initrd=$KERNEL_DIR/boot/$(md5sum <"$SRC/tests/vm/guest/init.sh" | cut -c 1-12).initrd
	cat /proc/kallsyms >"$OUT/kallsyms"
	LD_LIBRARY_PATH=$CACHE/tools/kexec/usr/lib/x86_64-linux-gnu \
		"$CACHE/tools/kexec/sbin/kexec" -p "$KERNEL_DIR/vmlinuz" --initrd "$initrd" --append \
		"$(sed 's/crashkernel=[^ ]*//' /proc/cmdline) nr_cpus=1 reset_devices" ||
		fail "the crash kernel loads" || exit 0
	hoard listed 30000
	hoard lost 70000
	census
	echo "$out" >"$OUT/live.json"
	echo 1 >/proc/sys/vm/panic_on_oom
	hoard lost_pages 1000000
	fail "the kernel panics"
	exit 0
fi

saved=()
! kernel_is_before 6.0 || saved=(--kallsyms "$OUT/kallsyms")

census --dump /proc/vmcore "${saved[@]}"
check_json "the dump has as much RAM as the kernel had, and the same cache" "
	$(<"$OUT/live.json") as \$live | .total_bytes == \$live.total_bytes and
	.caches[0].name == \$live.caches[0].name and
	(.caches[0].bytes / \$live.caches[0].bytes - 1 | fabs) < 0.01"
check_json "what filled it comes first" '.next | startswith("census --pages --dump /proc/vmcore")'
check_json "it has the time of the crash" "(.time_ms / 1000 - $(date +%s) | fabs) < 600"
check_json "a caller whose code is gone gets no other's name" \
	'all(.vmalloc_callers[]; .name | endswith("[hoard]") | not)'
check_no_match "all of it was read" 'Not read' "$out"
whole=$(jq -c '.kinds, .caches, .vmalloc_callers' <<<"$out")
reader census --dump /proc/kcore
check_refusal "a running kernel is no dump" 'leave out --dump'

modprobe ext4 && mkfs.ext4 -qF /dev/vda && mkdir disk && mount /dev/vda disk
for options in '-l -d 31' '-E -d 30'; do
	progress "makedumpfile $options"
	# shellcheck disable=SC2086 # one word an option
	if ! makedumpfile $options /proc/vmcore disk/vmcore >said 2>&1; then
		skip "makedumpfile $options" "it does not know this kernel"
		continue
	fi
	census --dump disk/vmcore "${saved[@]}"
	if ! kernel_is_before 6.2 && [[ $out == *'older than the kernel'* ]]; then
		census --dump disk/vmcore "${saved[@]}" --cache kmalloc-512
		check_json "$options: without some slabs, no object is called lost or blank" \
			'all(.shapes[].held_by[].way; startswith("nothing") | not) and
			([.shapes[] | select(.points_to != []).share] | add) > 0.9'
		rm disk/vmcore
		continue
	fi
	check_eq "$options: the totals are the same" "$whole" \
		"$(jq -c '.kinds, .caches, .vmalloc_callers' <<<"$out")"
	check_json "$options: what was filtered out is named" \
		'any(.notes[]; test("^Not read, since .*: (free|anonymous|page cache) [0-9.]+ .iB"))'
	census --dump disk/vmcore "${saved[@]}" --cache kmalloc-512
	check_shape "$options: objects on a list have their head" 30 "^$(variable hoard_pending)$"
	check_shape "$options: lost objects are held by nothing" 70 '^nothing$'
	truncate -s -5000 disk/vmcore
	reader census --dump disk/vmcore
	check_refusal "$options: a short copy is refused" 'is truncated'
	rm disk/vmcore
done
umount disk
