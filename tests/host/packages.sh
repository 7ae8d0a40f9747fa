#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Packages as they arrive: repacked, cut short, foreign, too large, or left by a
# reader that was killed.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

# opens NAME FILE
opens() {
	check_eq "opens: $1" "$want" "$(totals "$2")"
}

# refused NAME REGEX FILE
refused() {
	check_refused "refused: $1" "$2" report "$3"
}

# edited SQL: print the name of a changed copy of the database.
edited() {
	cp memalloc.db edited.db && sqlite3 edited.db "$1" >/dev/null && echo edited.db
}

# overwrite FILE OFFSET BYTES
overwrite() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# header_only NAME SIZE: the start of a tar file whose one member is that large.
header_only() {
	mkdir -p huge && truncate -s "$2" "huge/$1" &&
		tar -C huge -cf - "$1" | head -c 1M | gzip
	rm -r huge
}

build_synthesize
want=$("$SYNTHESIZE" run 300 12 20 2>/dev/null | tail -n 1)
check_eq "only the package is left" run.tar.gz "$(ls -A)"
check_eq "its members" "$(printf '%s\n' report.{json,txt} memalloc.db \
	host/{command_line,taint,{meminfo,slabinfo}.start,{meminfo,slabinfo}.end})" \
	"$(tar -tzf run.tar.gz | grep -v host/modules)"
tar -xzf run.tar.gz
check_eq "the database is sound" ok "$(sqlite3 memalloc.db 'PRAGMA integrity_check')"
check_match "the text report" '^Outstanding: .* from 300 stacks' "$(<report.txt)"

opens "the package" run.tar.gz
opens "the bare database" memalloc.db
opens "a package in a pipe" <(cat run.tar.gz)
opens "a database in a pipe" <(cat memalloc.db)
cp run.tar.gz 'hunt (1).bin'
opens "renamed" 'hunt (1).bin'
cp memalloc.db 'file:a?b#%41.db'
opens "a database named like a URI" 'file:a?b#%41.db'
gzip -dc run.tar.gz >run.tar
opens "uncompressed" run.tar
gzip -c memalloc.db >db.gz
opens "a compressed database" db.gz
mkdir Prüfung
cp memalloc.db report.txt Prüfung
echo 'resource fork' >Prüfung/._memalloc.db
for format in gnu pax ustar v7; do
	tar --format=$format -czf again.tgz ./Prüfung
	opens "repacked in a folder, as $format" again.tgz
done
opens "with a table and a column of a later release" \
	"$(edited 'CREATE TABLE more (a); ALTER TABLE counts ADD COLUMN more')"
tar -cPf escape.tar --transform "s,^,../../$SCRATCH/escaped/," memalloc.db report.txt
opens "with paths that lead elsewhere" escape.tar
check "nothing is extracted by its path" test ! -e "$SCRATCH/escaped"

refused "no such file" 'No such file' missing.tar.gz
refused "a folder" 'no reading of memalloc service' Prüfung
: >empty
refused "an empty file" 'is empty' empty
refused "text" 'not a memalloc package' report.txt
tar -czf other.tgz report.txt
refused "another tar file" 'holds no memalloc.db' other.tgz
mkdir link && ln -s ../memalloc.db link && tar -cf link.tar link
refused "a link in the database's place" 'holds no memalloc.db' link.tar
tar -cf two.tar memalloc.db Prüfung
refused "two recordings" 'several recordings' two.tar
printf '\3757zXZ\0' | cat - report.txt >packed.xz
refused "xz" 'packed with xz' packed.xz
sqlite3 foreign.db 'CREATE TABLE t (a)'
refused "a foreign database" "another program's" foreign.db
refused "a newer database" 'version 2.*upgrade' "$(edited 'PRAGMA user_version = 2')"
tar -czf newer.tgz --transform s/edited/memalloc/ edited.db
refused "a newer package" 'version 2.*upgrade' newer.tgz

for file in run.tar.gz db.gz memalloc.db; do
	size=$(stat -c %s $file)
	for length in 50 $((size / 2)) $((size - 4)); do
		head -c $length $file >short
		refused "$file cut to $length bytes" truncated short
	done
done
# zlib does not look for the trailer if the data ends where its buffer does.
truncate -s 1M padded.db && dd if=memalloc.db of=padded.db conv=notrunc status=none
gzip <padded.db | head -c -8 >short
refused "gzip without its checksum" truncated short
head -c -40000 run.tar >short
refused "a tar file cut short" truncated short
cp run.tar.gz flipped
overwrite flipped $(($(stat -c %s flipped) - 8)) 'oops'
refused "a wrong checksum" damaged flipped

header_only memalloc.db 17G >huge.tgz
refused "a database over the limit" 'too large.*16.0 GiB' huge.tgz
header_only padding 2G >huge.tgz
refused "other members over the limit" 'too large.*1.0 GiB' huge.tgz
header_only memalloc.db 15G >huge.tgz
refused "15 GiB of zeros" 'is no database' huge.tgz
head -c 20M /dev/zero | cat memalloc.db - | gzip >huge.gz
refused "a database with an endless tail" 'too large' huge.gz
mkdir many && touch many/{1..1001} && tar -cf many.tar many
refused "too many members" 'over 1000 members' many.tar
TMPDIR=missing refused "nowhere to unpack" 'set TMPDIR' run.tar.gz

while IFS='|' read -r reason sql; do
	refused "$sql" "damaged.*$reason" "$(edited "$sql")"
done <<'END'
no such table|DROP TABLE counts
interval is missing|DELETE FROM intervals WHERE id = 3
list has a hole|DELETE FROM frames WHERE id = 3
stack is missing|DELETE FROM stacks WHERE id = 3
site is missing|DELETE FROM sites WHERE id = 3
list of frames|UPDATE stacks SET frames = '[999999]'
bad value for bytes|UPDATE counts SET bytes = 'many'
bad value for size_class|UPDATE sites SET size_class = 48
bad value for time_ms|UPDATE intervals SET time_ms = -1
bad value for variance|UPDATE counts SET variance = -1
view|DROP TABLE about; CREATE VIEW about (name, value) AS VALUES (1, 1)
computed|ALTER TABLE frames ADD COLUMN slow AS (hex(id))
END

# The shell keeps a transaction open and spills it, as a commit cut short does.
cp memalloc.db torn.db
sqlite3 torn.db 'PRAGMA cache_size = 1' BEGIN 'UPDATE counts SET bytes = 1' \
	'DELETE FROM frames' '.shell cp torn.db left.db; cp torn.db-journal left.db-journal'
before=$(cksum left.db*)
check "the torn database differs" test "$(cksum <left.db)" != "$(cksum <memalloc.db)"
opens "a database torn in a commit" left.db
check_eq "it is left as it was" "$before" "$(cksum left.db*)"

for seen in 1 2 3 5 8; do
	mkfifo progress
	"$SYNTHESIZE" killed$seen 3000 100000 100 >progress &
	{
		for ((i = 0; i < seen; i++)); do read -r line; done
		sleep 0.0$seen
		kill -9 $!
		wait $!
		line=$({ echo "$line"; cat; } | tail -n 1)
	} <progress 2>/dev/null
	rm progress
	got=$(totals killed$seen.db)
	check "kill -9: no stored interval is lost" test "${got%% *}" -ge "${line%% *}"
	check_eq "kill -9: the last interval is whole" \
		"$("$SYNTHESIZE" whole 3000 "${got%% *}" 100 2>/dev/null | tail -n 1)" "$got"
done
check_match "kill -9: the report says so" 'cut short' "$("$MEMALLOC" report killed1.db)"
check_match "what a killed run left is not replaced" 'killed1.db exists' \
	"$("$SYNTHESIZE" killed1 4 1 0 2>&1)"

want=$(ulimit -f 300 && "$SYNTHESIZE" limited 300 1000 100 2>errors | tail -n 1)
check_match "a failed write says what is left" 'stays in limited.db' "$(<errors)"
opens "all that came before a failed write" limited.db

# Each is memalloc leaks on leaky_driver.ko, with its stacks as they read then.
for file in "$SRC"/tests/data/recording-v*.tar.gz; do
	check "${file##*/} has the stacks that it always had" cmp "${file%.tar.gz}.folded" \
		<("$MEMALLOC" report -l 3 "$file" --format folded | LC_ALL=C sort)
	check_eq "${file##*/} closes as it did when it was made" \
		"$(tar -xzOf "$file" report.txt | grep ^Outstanding)" \
		"$("$MEMALLOC" report "$file" | tail -n 1)"
	check_eq "${file##*/} has its verdict" "leaky_driver growing" \
		"$("$MEMALLOC" report "$file" --format json |
			jq -r '.stacks[0] | "\(.module) \(.trend.verdict)"')"
done
check_eq "no temporary file is left" "$TMPDIR" "$(find "$TMPDIR")"
