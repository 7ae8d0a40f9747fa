# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034 # block() reads out
#
# A heap's stacks get useful owners and readable names.

# owner_of BYTES
owner_of() {
	awk -v size="$1B" '$1 == "owner" { sub(/^owner +/, ""); sub(/\+0x.*/, ""); owner = $0 }
		$1 == "alloc_size" && $2 == size { print owner }' report
}

cp "$ANSWERS" program
track --package -o first ./program names
check_eq "owners lie outside the known wrappers, and Rust is demangled" \
	"grab demo::leak_legacy demo::leak_v0" "$(for size in 301 302 303; do owner_of $size; done | xargs)"
check_eq "a long name is short in text" "void leak_long<Pair<...> >(unsigned long)" "$(owner_of 304)"
check_eq "and whole in JSON" 1156 "$("$MEMALLOC" report first.tar.gz --format json |
	jq '.stacks[] | select(.bytes == 304).owner | length')"
track --wrappers 'nothing, gr*' ./program names
check_eq "more wrappers can be named" leak_wrapped "$(owner_of 301)"

rm program && cp "${ANSWERS}_rebuilt" program
track --package -o second ./program names
check_eq "a rebuild with another Rust hash changes no stack" 0 \
	"$("$MEMALLOC" diff first.tar.gz second.tar.gz --format json | jq '.rows | length')"

mkdir -p bin/.debug "debug$PWD/bin"
cp "${ANSWERS}_linked" bin/program
for folder in bin bin/.debug debug "debug$PWD/bin"; do
	cp "$ANSWERS.debug" "$folder"
	MEMALLOC_DEBUG_PATH=/nonexistent:$PWD/debug track bin/program names
	check_match "a debug link leads to ${folder/$PWD/\/FOLDER}" '^owner +grab.*heap_answers\.c:[0-9]+$' "$(<report)"
	rm "$folder/heap_answers.debug"
done
cp "${ANSWERS}_rebuilt" bin/heap_answers.debug
mkfifo bin/.debug/heap_answers.debug
track bin/program names
check_eq "another build's file, or a FIFO, is not used" "?" "$(owner_of 301)"

track "$PROGRAMS/heap_embedded"
check_match "an allocator inside the program is a blind spot without root" \
	'^heap_embedded: it has an allocator inside' "$(blind_spots)"
check_owners "and the C library's still counts" "leak_embedded heap 30 1 main"
track "$PROGRAMS/heap_embedded_stripped"
check_match "one that is stripped is a blind spot" '^heap_embedded_stripped: jemalloc seems' "$(blind_spots)"

track node --perf-basic-prof --interpreted-frames-native-stack -e 'const kept = []
	function keepBuffers() { for (let i = 0; i < 9; i++) kept.push(new ArrayBuffer(77777)) }
	keepBuffers(); console.error(process.pid); process.exit()'
rm -f "/tmp/perf-$(<errors).map"
out=$(<report)
check_match "Node's functions are named from its perf map" \
	'keepBuffers.*\+0x[0-9a-f]+ \[generated\]' "$(block 'alloc_size +699993B')"
