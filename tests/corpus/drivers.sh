#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Builds drivers and file systems from the kernel's own source, each with one free
# taken out, for 6.1. Prints the folder that has the modules.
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

# fault FILE FUNCTION CALL: take the first such call out of that function.
fault() {
	awk -v name="$2(" -v call="$3" '
		/^[a-z]/ && index($0, name) && !/;$/ { inside = 1 }
		inside && !done && index($0, call) { $0 = ";"; done = 1 }
		{ print }
		END { exit !done }' "$DIR/$1" >"$DIR/changed" ||
		die "$2 in $1 has no $3"
	mv "$DIR/changed" "$DIR/$1"
}

build() {
	local minix

	[ ! "$DIR/.built" -nt "$0" ] || [ "$CACHE/kernels/6.1/config" -nt "$DIR/.built" ] ||
		return 0
	rm -rf "$DIR"
	mkdir -p "$DIR"
	echo 'ccflags-y := -g -w' >"$DIR/Kbuild"
	mapfile -t minix < <(cd "$LINUX" && printf '%s\n' fs/minix/*.[ch])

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
	module minix_buffers "${minix[@]}"
	fault minix_buffers/itree_common.c get_block 'brelse(partial->bh);'
	module minix_pages "${minix[@]}"
	fault minix_pages/dir.c minix_delete_entry 'dir_put_page(page);'

	"$VM/kbuild.sh" 6.1 "$DIR"
	touch "$DIR/.built"
}

locked "drivers-${WORK##*/}" build >&2
echo "$DIR"
