#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# What each release recorded opens whole, and reads as it did then. The packages
# and reports are the release's own: see tests/vm/record-release.sh.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

RELEASES=$SRC/tests/data/releases
export MEMALLOC_DEBUG_PATH=/nonexistent

# Stacks with verdicts were once ranked by size, and the end's share of the growth
# was also claimed for the start. A proved leak had the verdict of its growth.
correct() {
	awk -v RS='\001' '/\nverdict / { sub(/stacks with outstanding allocations/, "stacks by growth") } { printf "%s", $0 }' |
		sed '/^Old: /,/^New: /{/The stacks explain/d}' |
		sed -Ez 's/\nverdict +[a-z ]+((\n[a-z_]+ +[^\n]*)*\nlost_count +[1-9])/\nverdict             lost\1/g'
}

# A verdict that was not stored is worked out anew, and churn once began at nine tenths.
correct_json() {
	jq '(.stacks[]? | select(.lost_count > 0) | (.verdict, .trend.verdict) | strings) = "lost" |
		del(.stacks[]? | select(.trend == null and .verdict == "levelled off") | .verdict)'
}

# Without the lines and words that later releases have added, or put otherwise.
lasting_lines() {
	sed -E '/memalloc_resting|^For files and lines|^Doubtful: /d
		s/^(  Taint: [0-9]+) .*/\1/; s/^(Resident: [^:,]*).*( of allocator slack.*)/\1\2/'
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
			correct_json <"$name" >was
			check_json "$version: $arguments" was now
		else
			check_eq "$version: $arguments" "$(correct <"$name" | lasting_lines)" \
				"$(lasting_lines <now)"
		fi
	done <commands

	echo @MEMALLOC_DATA@ >template
	for package in *.tar.gz; do
		package=${package%.tar.gz}
		# It has statistics, and no page.
		[ "$package" != kmem ] || continue
		tar -xzOf "$package.tar.gz" report.json |
			jq 'if .stacks then { stacks, intervals } else . end' | correct_json >packed
		MEMALLOC_WEB_TEMPLATE=template "$MEMALLOC" report "$package.tar.gz" --format html >now
		check_json "$version: the page of $package has what was packed" packed now
	done
	cd ..
done

# A release reads some columns by their positions, also in the recordings of a later one.
columns() {
	tar -xzf "$1" memalloc.db
	sqlite3 memalloc.db "SELECT t.name, c.cid, c.name FROM sqlite_master AS t,
		pragma_table_info(t.name) AS c" | sort
}

build_synthesize
"$SYNTHESIZE" today 4 2 0 &>/dev/null
columns 0.1.1/leaks.tar.gz >was
check_eq "each column keeps its name and its place" "$(<was)" \
	"$(columns today.tar.gz | grep -Fxf was)"
