#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# What each release recorded opens whole, and reads as it did then. The packages
# and reports are the release's own: see tests/vm/record-release.sh.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

RELEASES=$SRC/tests/data/releases

# Stacks with verdicts were once ranked by size, and the end's share of the growth
# was also claimed for the start.
correct() {
	awk -v RS='\001' '/\nverdict / { sub(/stacks with outstanding allocations/, "stacks by growth") } { printf "%s", $0 }' |
		sed '/^Old: /,/^New: /{/The stacks explain/d}'
}

# check_json NAME OLD NEW: all that OLD has is the same in NEW, which may have more keys.
check_json() {
	check_eq "$1" "$(jq -cS . "$2")" "$(jq -cS --slurpfile old "$2" '
		def as_in($old):
			if type != ($old | type) then .
			elif type == "object" then with_entries(.key as $key |
				select($old | has($key)) | .value |= as_in($old[$key]))
			elif type == "array" then [range(length) as $i | .[$i] | as_in($old[$i])]
			else . end;
		as_in($old[0])' "$3")"
}

for release in "$RELEASES"/*/; do
	version=$(basename "$release")
	cp -r "$release" "$version"
	cd "$version" || exit
	while read -r name arguments; do
		# shellcheck disable=SC2086 # one word an argument
		"$MEMALLOC" $arguments >now 2>/dev/null
		if [[ $arguments = *json ]]; then
			check_json "$version: $arguments" "$name" now
		else
			check_eq "$version: $arguments" "$(correct <"$name" | grep -v memalloc_resting)" \
				"$(grep -v memalloc_resting now)"
		fi
	done <commands

	echo @MEMALLOC_DATA@ >template
	for package in *.tar.gz; do
		package=${package%.tar.gz}
		# It has statistics, and no page.
		[ "$package" != kmem ] || continue
		tar -xzOf "$package.tar.gz" report.json |
			jq 'if .stacks then { stacks, intervals } else . end' >packed
		MEMALLOC_WEB_TEMPLATE=template "$MEMALLOC" report "$package.tar.gz" --format html >now
		check_json "$version: the page of $package has what was packed" packed now
	done
	cd ..
done
