#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: layers.sh includes FILE...
#        layers.sh cycles OBJECT...
#
# Prints each include that breaks the order in tests/layers, or each ring of
# object files that use each other's symbols. Run it at the top of the checkout.
set -euo pipefail

includes() {
	awk '
		function layer_of(path, parts) {
			return split(path, parts, "/") > 2 ? parts[1] "/" parts[2] : parts[1] "/."
		}
		function exists(path, line, status) {
			status = (getline line <path)
			close(path)
			return status >= 0
		}
		FNR == NR {
			for (i = 2; !/^#/ && i <= NF; i++)
				depth[$1 "/" $i] = FNR
			next
		}
		FNR == 1 {
			own = layer_of(FILENAME)
			half = folder = FILENAME
			sub("/.*", "", half)
			sub("/[^/]*$", "", folder)
			if (!(own in depth))
				print FILENAME ": its folder is not in tests/layers"
		}
		/^#[ \t]*include "/ {
			split($0, quoted, "\"")
			if (quoted[2] ~ /\.\.\//) {
				print FILENAME ":" FNR ": name the header from the top of " half
				next
			}
			if (exists(folder "/" quoted[2]) && folder != half ||
			    !exists(half "/" quoted[2]))
				next
			used = layer_of(half "/" quoted[2])
			if (used != own && depth[used] <= depth[own])
				print FILENAME ":" FNR ": " own " may not include " used
		}' tests/layers "$@"
}

cycles() {
	nm --print-file-name --extern-only --portability "$@" | awk '
		{ sub(":$", "", $1) }
		$3 == "U" { users[$2] = users[$2] " " $1; next }
		{ home[$2] = $1 }
		END {
			for (symbol in home)
				for (i = split(users[symbol], files); i; i--)
					print files[i], home[symbol]
		}' | tsort >/dev/null
}

case ${1-} in
includes | cycles) "$@" ;;
*) echo "usage: layers.sh includes FILE... | cycles OBJECT..." >&2 && exit 2 ;;
esac
