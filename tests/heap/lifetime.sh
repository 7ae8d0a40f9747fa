# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# A heap is followed through fork, exec and dlopen.

track "$PROGRAMS/heap_calls" descendants "$PROGRAMS/heap_calls" family
check_owners "children count, inherited blocks once, and exec releases" \
	"$(LC_ALL=C sort <<<"$FAMILY
leak_in_child heap 202 1 main
leak_in_parent heap 201 1 main
leak_in_vfork heap 203 1 main")"

track "$PROGRAMS/heap_calls" plugins "$PROGRAMS"/libheap_{plugin,other}.so
check_owners "libraries that were unloaded keep their own names" "\
leak_in_other heap 400 1 main
leak_in_plugin heap 400 1 main"
