# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: nothing
# limit: 300
#
# A census names real subsystems that programs have filled.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

# check_named WHAT CACHE REGEX: the largest shape's words lead to the subsystem.
check_named() {
	census --cache "$2"
	check_json "$1 are named" ".shapes[0] | .share > 0.5 and
		([.kind, .points_to[].target, .held_by[].way] | join(\" \") | test(\"$3\"))"
}

# largest REGEX: the matching cache that holds most.
largest() {
	awk -v name="$1" '$1 ~ name && $2 * $4 > most { most = $2 * $4; cache = $1 }
		END { print cache }' /proc/slabinfo
}

fill datagrams 5000
check_named "unread socket buffers" kmalloc-2k 'sock.sk_receive_queue > sk_buff.head'
kill "$filler"

modprobe ext4 && mkfs.ext4 -qF /dev/vda && mkdir disk && mount /dev/vda disk
cd disk && fill names 100000 && cd ..
check_named "negative dentries" dentry 'negative dentries.*ext4'
kill "$filler"
wait "$filler"
umount disk

fill epoll 10000
check_named "epoll items" eventpoll_epi 'eventfd|eventpoll'
kill "$filler"

fill keys 5000
check_named "keys" kmalloc-2k 'key_type_user'
kill "$filler"

modprobe nf_tables
nft add table inet trial
nft add set inet trial blocked '{ type ipv4_addr; }'
echo "add element inet trial blocked { $(echo 10.0.{1..80}.{1..250},) 10.1.0.0 }" >elements
nft -f elements
check_named "nftables set elements" "$(largest '^kmalloc-cg-(16|32|64)$')" 'nf_tables'
nft delete table inet trial

fill pipes 2000
check_named "pipe buffers" kmalloc-cg-1k 'anon_pipe_buf_ops'
census --pages
check_json "and so are their pages" '.shapes[0].held_by[0].way | test("anon_pipe_buf_ops")'
kill "$filler"

# The kernel keeps a copy of what a process last read from /proc/kcore.
hoard indexed 20000
cat >debugger.py <<'END'
import os, signal, struct, sys

kcore = os.open("/proc/kcore", os.O_RDONLY)
headers = os.pread(kcore, 4096, 0)
count = struct.unpack_from("H", headers, 56)[0]
segments = list(struct.iter_unpack("8xQQ16xQ8x", headers[64:64 + 56 * count]))

def read(address, size):
    offset = next(offset + address - start for offset, start, length in segments
                  if start <= address < start + length)
    return os.pread(kcore, size, offset)

read(struct.unpack("Q", read(int(sys.argv[1], 16), 8))[0], 32)
print("read", flush=True)
signal.pause()
END
python3 debugger.py "$(awk '$3 == "hoard_device" { print $1 }' /proc/kallsyms)" >has-read &
wait_until test -s has-read
census --cache kmalloc-512
check_json "a reader of /proc/kcore holds nothing that it has read" '.shapes[0].holder == "module hoard"'
