# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2016 # the inner shells expand these
# tags: alone host-tools
# limit: 1800
#
# check --refs on the kernel's own modules, each with one put taken out.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"
# shellcheck source=tests/corpus/scenarios.sh
. "$SRC/tests/corpus/scenarios.sh"

export MEMALLOC_DEBUG_PATH=$DRIVERS

# check_put MODULE FUNCTION COMMAND [BYSTANDER]: the first stack names the function.
# The bystander never writes the count, but makes unaligned stores to the same page.
check_put() {
	progress "$1"
	reader check --settle 1 --refs -- sh -ec "$3"
	echo "$out" >"$OUT/$1.txt"
	if [[ ${4-} && $(field taken_by 'Top 1 stack') == "$4"[+.]* ]]; then
		skip "$1" "QEMU has trapped on stores that miss the watched word"
		return
	fi
	check_match "$1: $2 is named" "^[13] .*(taken_by|missing_put) +($2)[+.]" \
		"$status $(block 'Top 1 stack' | grep '^taken_by \|^missing_put ' | paste -sd ' ')"
}

load_memalloc start=0
expect_loaded binfmt_put minix_put overlay_put configfs
mkdir scratch

driver binfmt_put
mount -t binfmt_misc none scratch
check_put binfmt_misc bm_register_write \
	'echo :trial:E::trial::/bin/true: >scratch/register; echo -1 >scratch/trial'
mkdir -p mounted && cd mounted || exit

# Every object leaks, so none shows where the put in __loop_clr_fd() should be.
driver loop_put
truncate -s 1M image
check_put loop loop_configure 'losetup -d $(losetup -f --show image)'

driver minix_put
disk minix mkfs.minix -3 /dev/vda
check_put minix minix_readdir 'mkdir disk/d; ls disk/d; rmdir disk/d'

# sk_diag_dump_peer() is inlined.
driver unix_diag_put
check_put unix_diag sk_diag_fill \
	'perl -MSocket -e "socketpair A, B, AF_UNIX, SOCK_STREAM, 0; qx(ss -x)"'

modprobe inet_diag
driver tcp_diag_put
# That returns its reference to tcp_diag_destroy().
check_put tcp_diag inet_diag_find_one_icsk \
	'perl -MSocket -e "socket S, AF_INET, SOCK_STREAM, 0; bind S, pack_sockaddr_in 7070, INADDR_ANY; listen S, 1; qx(ss -Klt sport = 7070)"'

driver veth_put
check_put veth veth_newlink 'unshare -n ip link add type veth'
check_eq "veth: the namespaces are the holder, not their devices" \
	"the network namespaces that have no process" "$(field holder 'Top 1 stack')"

driver overlay_put
mkdir -p layers && mount -t tmpfs none layers && mkdir layers/{lower,upper,work} merged
mount -t overlay overlay merged -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work
# ovl_remove_upper() is inlined.
check_put overlay ovl_do_remove ': >merged/$$; rm merged/$$'

driver configfs
modprobe null_blk nr_devices=0
mkdir config && mount -t configfs none config
check_put configfs configfs_rmdir 'mkdir config/nullb/trial; rmdir config/nullb/trial' \
	null_alloc_dev

# FUSE_DEV_IOC_CLONE, of a file that is not fuse's.
driver fuse_put
check_put fuse fuse_dev_ioctl \
	'perl -e "open F, q(/dev/fuse); open O, q(/dev/null); ioctl F, 0x8004e500, \$fd = pack q(I), fileno O"'

# AUTOFS_DEV_IOCTL_PROTOVER, of a file that is not autofs's.
driver autofs_put
check_put autofs '_?autofs_dev_ioctl' \
	'perl -e "open F, q(/dev/autofs); open O, q(/dev/null); ioctl F, 0xc0189372, \$request = pack q(I6), 1, 0, 24, fileno O"'
