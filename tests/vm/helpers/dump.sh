# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# For guests that QEMU dumps into the host's folder $DUMPS.
# shellcheck source=tests/vm/helpers/census.sh
. "$SRC/tests/vm/helpers/census.sh"

# dump_guest NAME [OPTION]: QEMU serves no file as it dumps, so one that is seen is whole.
dump_guest() {
	progress "dump $1"
	ask_qemu "dump-guest-memory ${2-} $DUMPS/$1"
	check "QEMU writes the dump $1" wait_until test -e "/host$DUMPS/$1"
}
