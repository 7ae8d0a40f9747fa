#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# What each release recorded opens whole, and reads as it did then. The packages
# and reports are the release's own: see tests/vm/record-release.sh.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

RELEASES=$SRC/tests/data/releases

for release in "$RELEASES"/*/; do
	version=$(basename "$release")
	cp -r "$release" "$version"
	cd "$version" || exit
	while read -r name arguments; do
		# shellcheck disable=SC2086 # one word an argument
		check_eq "$version: $arguments" "$(<"$name")" "$("$MEMALLOC" $arguments 2>/dev/null)"
	done <"$RELEASES/commands"

	echo @MEMALLOC_DATA@ >template
	for package in leaks sampled heap check; do
		check_eq "$version: the page of $package has the history that was packed" \
			"$(tar -xzOf $package.tar.gz report.json | jq -c '.stacks, .intervals')" \
			"$(MEMALLOC_WEB_TEMPLATE=template "$MEMALLOC" report $package.tar.gz \
				--format html | jq -c '.stacks, .intervals')"
	done
	cd ..
done
