#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Builds drivers and file systems from the kernel's own source, each with one free
# or put taken out, for 6.1. Prints the folder that has the modules.
set -euo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/../vm/common.sh"

LINUX=$("$SRC/tests/tool.sh" drivers)
DIR=$WORK/faulty-drivers

# module NAME FILE...: it is built of these files.
module() {
	local file objects=

	mkdir -p "$DIR/$1"
	for file in "${@:2}"; do
		cp "$LINUX/$file" "$DIR/$1/"
		[[ $file != *.c || $file == */itree_common.c ]] ||
			objects+=" $1/$(basename "$file" .c).o"
	done
	printf 'obj-m += %s.o\n%s-y :=%s\n' "$1" "$1" "$objects" >>"$DIR/Kbuild"
}

# fault FILE FUNCTION CALL [N]: take the first such call out of that function, or the Nth.
fault() {
	awk -v name="$2(" -v call="$3" -v nth="${4:-1}" '
		/^[a-z]/ && index($0, name) && !/;$/ { inside = 1 }
		inside && index($0, call) && !--nth { $0 = ";"; done = 1 }
		{ print }
		END { exit !done }' "$DIR/$1" >"$DIR/changed" ||
		die "$2 in $1 has no $3"
	mv "$DIR/changed" "$DIR/$1"
}

# folder NAME FOLDER: a module of all files in that folder of fs/, but those of other modules.
folder() {
	local files

	mapfile -t files < <(cd "$LINUX" && printf '%s\n' "fs/$2"/*.[ch] | grep -Ev '/(cuse|virtio_fs)\.c')
	module "$1" "${files[@]}"
}

missing_puts() {
	module binfmt_put fs/binfmt_misc.c fs/internal.h
	fault binfmt_put/binfmt_misc.c bm_register_write 'dput(dentry);'
	module loop_put drivers/block/loop.c
	fault loop_put/loop.c __loop_clr_fd 'fput(filp);'
	folder minix_put minix
	fault minix_put/dir.c minix_readdir 'dir_put_page(page);' 2
	module unix_diag_put net/unix/diag.c
	fault unix_diag_put/diag.c sk_diag_dump_peer 'sock_put(peer);'
	module tcp_diag_put net/ipv4/tcp_diag.c
	fault tcp_diag_put/tcp_diag.c tcp_diag_destroy 'sock_gen_put(sk);'
	module veth_put drivers/net/veth.c
	fault veth_put/veth.c veth_newlink 'put_net(net);' 2
	folder overlay_put overlayfs
	fault overlay_put/dir.c ovl_remove_upper 'dput(upper);'
	# Its users ask for it by this name.
	folder configfs configfs
	fault configfs/dir.c configfs_rmdir 'config_item_put(item);'
	folder fuse_put fuse
	fault fuse_put/dev.c fuse_dev_ioctl 'fput(old);'
	folder autofs_put autofs
	fault autofs_put/dev-ioctl.c _autofs_dev_ioctl 'fput(fp);'
}

build() {
	[ ! "$DIR/.built" -nt "$0" ] || [ "$CACHE/kernels/6.1/config" -nt "$DIR/.built" ] ||
		return 0
	rm -rf "$DIR"
	mkdir -p "$DIR"
	echo 'ccflags-y := -g -w' >"$DIR/Kbuild"

	module dummy_sound drivers/net/dummy.c
	module dummy_faulty drivers/net/dummy.c
	fault dummy_faulty/dummy.c dummy_dev_uninit 'free_percpu(dev->lstats);'
	module ifb_faulty drivers/net/ifb.c
	fault ifb_faulty/ifb.c ifb_dev_free 'kfree(dp->tx_private);'
	module veth_faulty drivers/net/veth.c
	fault veth_faulty/veth.c veth_free_queues 'free(priv->rq);'
	module sfq_faulty net/sched/sch_sfq.c
	fault sfq_faulty/sch_sfq.c sfq_destroy 'sfq_free(q->slots);'
	module binfmt_faulty fs/binfmt_misc.c fs/internal.h
	fault binfmt_faulty/binfmt_misc.c put_binfmt_handler 'kfree(e);'
	module vfat_faulty fs/fat/{namei_vfat.c,fat.h}
	fault vfat_faulty/namei_vfat.c vfat_build_slots '__putname(uname);'
	folder minix_buffers minix
	fault minix_buffers/itree_common.c get_block 'brelse(partial->bh);'
	folder minix_pages minix
	fault minix_pages/dir.c minix_delete_entry 'dir_put_page(page);'
	missing_puts

	"$VM/kbuild.sh" 6.1 "$DIR"
	touch "$DIR/.built"
}

locked "drivers-${WORK##*/}" build >&2
echo "$DIR"
