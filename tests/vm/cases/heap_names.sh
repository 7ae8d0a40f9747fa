# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: arch
#
# A heap's stacks get useful owners and readable names, whatever is inside the program.
# shellcheck source=tests/vm/helpers/heap.sh
. "$SRC/tests/vm/helpers/heap.sh"

# owner_of BYTES
owner_of() {
	awk -v size="$1B" '$1 == "owner" { sub(/^owner +/, ""); sub(/\+0x.*/, ""); owner = $0 }
		$1 == "alloc_size" && $2 == size { print owner }' report
}

load_memalloc start=0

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
check_owners "embedded allocators count beside the C library's" "leak_embedded heap 1230 3 main"
track "$PROGRAMS/heap_embedded_stripped"
check_match "one that is stripped is a blind spot" '^heap_embedded_stripped: jemalloc seems' "$(blind_spots)"
