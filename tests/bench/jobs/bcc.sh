# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: host-tools
# kernels: 6.1
# limit: 900
#
# Measures bcc's memleak, for the other jobs to compare against.
# shellcheck source=tests/bench/lib.sh
. "$SRC/tests/bench/lib.sh"

ln -s "$KERNEL_DIR"/root/usr/src/*-common "/lib/modules/$(uname -r)/source"
# shellcheck disable=SC2086 # one word a load
measure bcc-untraced $ALL_LOADS
# It prints this line with its probes attached. The long interval keeps its
# reports out of the figures.
PYTHONUNBUFFERED=1 measure_start bcc-start 'Attaching*' \
	memleak-bpfcc 1000000 || exit 0
# shellcheck disable=SC2086
measure bcc $ALL_LOADS
check "memleak ran throughout" kill "$STARTED"
wait
