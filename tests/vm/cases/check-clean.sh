# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# depends: nothing
#
# Checks of clean commands raise no alarm, on tmpfs and on a disk.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

rounds=$(by_length 4 4 100)
folders=(. .)
if modprobe ext4 && mkfs.ext4 -q /dev/vda && mkdir disk &&
	mount /dev/vda disk; then
	folders[1]=disk
fi

load_memalloc start=0
clean=0
for ((round = 0; round < rounds; round++)); do
	progress "check $round"
	folder=${folders[round % 2]}
	if ((round % 4 < 2)); then
		reader check -- "$PROGRAMS/chores" "$folder"
	else
		reader check -- sh -c "seq 9999 | sort >$folder/\$\$; rm $folder/\$\$"
	fi
	if [ "$status" = 0 ]; then
		clean=$((clean + 1))
	else
		check_status "check $round is clean" 0
	fi
done
check_eq "all $rounds checks are clean" "$rounds" "$clean"
[ "${folders[1]}" = . ] || umount disk
