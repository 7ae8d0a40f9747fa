#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: run.sh [KERNEL]
#
# Has QEMU dump a guest of KERNEL (6.1), and takes each census of that on the host.
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

select_kernel "${1:-6.1}"
if [ -z "${MEMALLOC-}" ]; then
	"$VM/build.sh" 6.1 reader >/dev/null || exit
	MEMALLOC=$WORK/reader-amd64/memalloc
fi
# shellcheck source=tests/host/lib.bash
. "$SRC/tests/host/lib.bash"

# census ARGUMENT...: of the ELF dump unless they name another. Sets out.
census() {
	out=$("$MEMALLOC" census --format json --dump elf "${saved[@]}" "$@" 2>&1)
}

# check_json NAME FILTER: jq finds it true of out. $live is the guest's own census.
check_json() {
	if [ "$(jq --argjson live "$(<out/live.json)" "
		def bytes(name): map(select(.name | test(name)).bytes) | add // 0;
		def near(other; slack): (. - other | fabs) <= slack;
		$2" <<<"$out")" = true ]; then
		pass "$1"
	else
		fail "$1" "$2" "$(jq -c '.notes, .kinds[], .shapes[:4][]' <<<"$out" || echo "$out")"
	fi
}

# check_shape NAME PERCENT HOLDER
check_shape() {
	check_json "$1" "any(.shapes[]; (.share * 100 | near($2; 5)) and
		(.held_by[0].way | test(\"$3\")))"
}

# check_same NAME REPORT: out is that report.
check_same() {
	check_eq "$1" same "$(diff <(echo "$2") - <<<"$out" && [[ $2 = *held_by* ]] && echo same)"
}

# overwrite FILE OFFSET: with standard input.
overwrite() {
	dd "of=$1" "seek=$2" oflag=seek_bytes bs=64K conv=notrunc status=none
}

# check_patched NAME REGEX OFFSET BYTES: the ELF dump is refused with these bytes in it.
check_patched() {
	tail -c "+$(($3 + 1))" elf | head -c 64 >undo
	printf %b "$4" | overwrite elf "$3"
	check_refused "$1" "$2" census --dump elf "${saved[@]}"
	overwrite elf "$3" <undo
}

# noise SEED BYTES: the same on every run.
noise() {
	python3 -c "import random, sys; random.seed($1); sys.stdout.buffer.write(random.randbytes($2))"
}

if ! DUMPS=$PWD GUEST_ENV=DUMPS RESULTS=$PWD \
	"$VM/run.sh" "$KERNEL" "$SRC/tests/dumps/guest.sh" >guest.log 2>&1; then
	fail "the guest is dumped" "$(tail -n 30 guest.log)"
	exit
fi
chmod -R a+rX,u+w "$SCRATCH"
saved=() copies=(--kallsyms out/kallsyms --btf out/btf)
if [[ $(<"$KERNEL_DIR/release") = [45].* ]]; then
	census
	check_json "an old kernel's dump asks for symbols" 'any(.notes[]; test("--kallsyms"))'
	saved=(--kallsyms out/kallsyms)
fi
pending=hoard_pending device=hoard_device
grep -q ^CONFIG_KALLSYMS_ALL=y "$KERNEL_DIR/config" || pending="data of" device="data of"

# shellcheck disable=SC2016 # jq expands these
{
	census
	check_json "it is of the guest, and not of this host" \
		'.host == "patient" and .kernel == $live.kernel and .total_bytes == $live.total_bytes'
	# The guest's own reader has ended since, and left its pages free.
	check_json "the kinds of pages agree with the guest's own census" '.kinds as $ours | all(
		"slab", "^vmalloc", "tables", "cache", "tmpfs", "hugetlb", "boot", "free|anon|unknown";
		. as $kind | $ours | bytes($kind) | near($live.kinds | bytes($kind); 3e6) and . > 0)'
	check_json "so do the caches, and their merged names" '.caches[0].name == $live.caches[0].name and
		(.caches[0].bytes | near($live.caches[0].bytes; 1e6)) and
		(INDEX(.caches[]; .name) as $ours | [$live.caches[:20][] | select(.note)] |
		length > 0 and all(.note == $ours[.name].note))'
	check_json "and the callers of vmalloc" '.vmalloc_callers[0] == $live.vmalloc_callers[0] and
		.vmalloc_callers[0].name == "hoard_area [hoard]"'
	check_json "and the dying cgroups" '.notes[-1] == $live.notes[-1]'
	check_json "what is abnormal leads back to the dump" '[.abnormal[].next] |
		length == 2 and all(test("^census --(pages|cache kmalloc-512) --dump elf"))'
}
census --pages
check_json "pages are traced to the driver" ".shapes[0] | (.bytes | near(80 * 1048576; 4e6)) and
	(.held_by[0].way | test(\"^$device .hoard. > .* > vmalloc\"))"
census --cgroups
check_json "sockets pin the dying cgroups" '.dying_cgroups[0] | .name == "sockets" and .cgroups == 20'
census --cache kmalloc-512
check_shape "objects on a list have their share and its head" 50 "^$pending .hoard.$"
check_shape "lost objects are held by nothing" 30 '^nothing$'
check_shape "those in an xarray are traced to their variable" 20 "^$device .hoard. > .* > radix_tree_node$"
check_json "no contents and no address are shown" 'tostring | test("no report may|ffff") | not'
one=$out
census --cache kmalloc-512 --threads 3
# Threads draw the sample in any order, so only the totals are the same to the byte.
check_eq "three threads count the same" "$(jq -c .notes <<<"$one")" "$(jq -c .notes <<<"$out")"
check_shape "and find the same holders" 50 "^$pending .hoard.$"
census --cache kmalloc-512 "${copies[@]}"
check_same "so do saved copies of the symbols and the types" "$one"
sed 's/^ffff/fffe/' out/kallsyms >moved
census --cache kmalloc-512 --kallsyms moved
check_same "and the symbols of another boot" "$one"

mkdir -m 777 user
cp "$MEMALLOC" user/
as_user=()
[ "$EUID" != 0 ] || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
"${as_user[@]}" user/memalloc census --dump elf "${saved[@]}" --cache kmalloc-512 \
	--package -o user/kept >/dev/null 2>&1
check_eq "so does a user without root, in a package" "$(jq -c .shapes <<<"$one")" \
	"$("$MEMALLOC" report --format json user/kept.tar.gz | jq -c .shapes)"
check_eq "which has only the command line from this host" host/command_line \
	"$(tar -tzf user/kept.tar.gz | grep -o 'host/.*')"

makedumpfile -R compressed <flattened >/dev/null
census --dump compressed --cache kmalloc-512 --threads 2
check_shape "a compressed dump is read, and its VMCOREINFO found in memory" 50 "^$pending "
size=$(stat -c %s compressed)
cp compressed bad
noise 1 $((size / 2)) | overwrite bad $((size / 4))
check_refused "pages that do not unpack are damage" 'bad is damaged: ' census --dump bad
cp compressed bad
read -r block subheader bitmaps < <(od -An -j 428 -N 12 -t u4 bad)
printf '\0\0\2\0' | overwrite bad $(((1 + subheader + bitmaps) * block + 8))
check_refused "so is a page that is too large" 'list of pages is not valid' census --dump bad
for length in $((size - 1)) $((size / 2)) 100000 500; do
	head -c $length compressed >bad
	check_refused "a compressed dump that is cut short" 'bad is truncated' census --dump bad
done

for length in 1000000 300 20; do
	head -c $length elf >bad
	check_refused "an ELF dump of $length bytes" 'bad is truncated' census --dump bad
done
: >empty
mkfifo pipe
check_refused "an empty file" 'not a crash dump' census --dump empty
check_refused "a package" 'not a crash dump' census --dump user/kept.tar.gz
check_refused "a program" 'is a program' census --dump "$MEMALLOC"
check_refused "a pipe" 'not a regular file' census --dump pipe
check_refused "no file" 'cannot read absent: No such' census --dump absent
check_refused "no such cache" "no objects of a slab cache named 'absent'" census --dump elf --cache absent
check_refused "a duration" 'does not go with --dump' census --dump elf --pages -d 1
check_refused "a report in place of the dump" 'would replace' census --dump elf -o elf
check_refused "symbols without a dump" 'need --dump' census --kallsyms empty
check_refused "symbols that are none" 'no address for _stext' census --dump elf --kallsyms empty
check_refused "types that are none" "not a kernel's BTF" census --dump elf --btf empty
printf 'ffff800010000000 T _stext\nffff800010000008 D init_uts_ns\n' >other
check_refused "another kernel's symbols" 'not of the kernel in' census --dump elf --kallsyms other
check_patched "another architecture" 'another architecture' 18 '\x15'
at=$(grep -abom 1 'SYMBOL(init_uts_ns)=' elf | head -n 1)
check_patched "a VMCOREINFO that is wrong" 'not where its VMCOREINFO says' $((${at%%:*} + 31)) 'x'

# As a program's core has them, two segments with no physical address.
python3 -c 'import struct, sys; sys.stdout.buffer.write(
	struct.pack("<4s3B9x2HI3QI6H", b"\x7fELF", 2, 1, 1, 4, 62, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0) +
	2 * struct.pack("<2I6Q", 1, 0, 0, 4096, 0, 64, 64, 1))' >bad
check_refused "a program's core" "a program's core dump" census --dump bad
# One such segment is a machine with 64 bytes of RAM.
printf '\1' | overwrite bad 56
check_refused "memory without a kernel" 'has no VMCOREINFO' census --dump bad

# Each round spoils a line of one more page in 64. With the copies, that is not seen at once.
endings=
for round in {1..8}; do
	python3 - "$round" <<'END'
import os, random, sys
random.seed(sys.argv[1])
fd = os.open("elf", os.O_WRONLY)
size = os.fstat(fd).st_size
for _ in range(size // 4096 // 64):
	os.pwrite(fd, random.randbytes(64), random.randrange(65536, size - 64))
END
	for mode in --threads=1 --pages --cgroups --cache=kmalloc-512; do
		timeout 120 "$MEMALLOC" census --dump elf "${copies[@]}" $mode >/dev/null 2>&1
		endings+=$?$'\n'
	done
done
check_eq "noise in memory gives a report or an error" 32 "$(grep -cx '[02]' <<<"$endings")"
