# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# tags: distribution
# kernels: like-ubuntu
#
# Ubuntu's DKMS installs the module compressed with zstd.
# shellcheck source=tests/vm/helpers/reader.sh
. "$SRC/tests/vm/helpers/reader.sh"

zstd -q "$MEMALLOC_MODULE" -o memalloc.ko.zst
export MEMALLOC_MODULE=$PWD/memalloc.ko.zst
reader doctor -d 1
check_match "doctor can read it" '^Module: can be loaded, from .*\.zst$' "$out"
reader -d 1
check_ending "the reader loads it"
