# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: sanitizers
#
# The files for programs count their rows rightly, however they are read.
# shellcheck source=tests/vm/helpers/module.sh
. "$SRC/tests/vm/helpers/module.sh"

# check_rows NAME FILE
check_rows() {
	check_eq "$1" "end rows=$(($(wc -l <"$2") - 1))" "$(tail -n 1 "$2")"
}

load_memalloc statistics=slab,page,addresses comm=insmod
insmod "$MODULES/named_cache.ko"
put control stop

for name in snapshot allocations peak io; do
	cat $FILES/$name >whole
	check_rows "$name, read whole" whole
	dd if=$FILES/$name bs=61 status=none >pieces
	check_rows "$name, read in pieces" pieces

	# Reading from the start again makes the kernel go through it anew.
	exec 3<$FILES/$name
	cat <&3 >first
	perl -e 'sysseek STDIN, 20, 0; print while sysread STDIN, $_, 4096' <&3 >again
	check_eq "$name, after a seek" "$(tail -n 1 first)" "$(tail -n 1 again)"
	exec 3<&-
done
check_match "allocations has the losses of the probes, with bytes" \
	'^loss name=missed_calls count=[0-9]+ bytes=' "$(<$FILES/allocations)"
