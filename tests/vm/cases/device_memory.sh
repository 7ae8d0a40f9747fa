# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: distribution alone
# kernels: like-ubuntu
#
# A device with private memory, as a GPU has, neither stalls the start nor holds
# the pages that migrate to it.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

PAGES=4096

insmod "$KERNEL_DIR/build/lib/test_hmm.ko"
check "the device's range is at the top of the address space" grep -q hmm_dmirror /proc/iomem
load_memalloc top=0 command=python3
check_eq "every allocator is seen" 0 "$(status_of blind_spots)"

user_pages() {
	rows | sum_rows page '^page [0-9]+ [0-9]+ user ' | cut -d ' ' -f 2
}

coproc python3 -c "
import ctypes, fcntl, mmap, struct
MIGRATE_TO_DEVICE = 0xc0284802
size = $PAGES * mmap.PAGESIZE
device = open('/dev/hmm_dmirror0', 'r+b', buffering=0)
area, copy = (mmap.mmap(-1, size, mmap.MAP_PRIVATE) for _ in range(2))
area.madvise(mmap.MADV_NOHUGEPAGE)
copy.madvise(mmap.MADV_NOHUGEPAGE)
for at in range(0, size, mmap.PAGESIZE):
    area[at] = copy[at] = 1
input('ready\\n')
start, mirror = (ctypes.addressof(ctypes.c_char.from_buffer(m)) for m in (area, copy))
command = bytearray(struct.pack('5Q', start, mirror, $PAGES, 0, 0))
fcntl.ioctl(device, MIGRATE_TO_DEVICE, command)
input('%d\\n' % struct.unpack('5Q', command)[3])"
read -r _ <&"${COPROC[0]}"
before=$(user_pages)
echo >&"${COPROC[1]}"
read -r moved <&"${COPROC[0]}"
check_eq "the pages migrate" $PAGES "$moved"
check_eq "and are no longer counted" $((PAGES / 64)) $(((before - $(user_pages) + 32) / 64))
echo >&"${COPROC[1]}"
check_nothing_lost
