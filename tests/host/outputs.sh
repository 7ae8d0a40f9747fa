#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# What -o may write over, who may read the result, and what it refuses to follow.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

STRANGER=65534

# spared NAME ARGUMENT...: refused, since the output is an input.
spared() {
	check_refused "spared: $1" 'would replace' "${@:2}"
}

# mode_after FILE ARGUMENT...: print the mode that the reader leaves FILE with.
mode_after() {
	"$MEMALLOC" "${@:2}" -o "$1" &>/dev/null && stat -c %a "$1"
}

# plant COMMAND...: run it as another user.
plant() {
	setpriv --reuid $STRANGER --regid $STRANGER --clear-groups "$@"
}

# planted NAME OUTPUT
planted() {
	check_refused "planted: $1" 'another user' report run.db -o "$2"
}

build_synthesize
umask 022
"$SYNTHESIZE" run 4 2 0 &>/dev/null
tar -xzOf run.tar.gz memalloc.db >run.db
cp run.db kmem.db
sqlite3 kmem.db "DELETE FROM intervals;
	UPDATE about SET value = 'kmem' WHERE name = 'command';
	INSERT INTO attachments VALUES ('kmem', readfile('$SRC/tests/data/allocations.txt'))"
report=$("$MEMALLOC" report run.db)

cp kmem.db killed.db
sqlite3 killed.db "DELETE FROM about WHERE name = 'complete'"
check_eq "only a killed kmem's counts are marked as cut short" "true false" \
	"$(for name in kmem killed; do
		"$MEMALLOC" kmem -i $name.db --format json | jq .complete
	done | xargs)"
check_refused "report sends them to kmem" 'read it with memalloc kmem -i' report killed.db
sqlite3 killed.db "DELETE FROM attachments"
for words in report 'kmem -i'; do
	# shellcheck disable=SC2086
	check_refused "$words knows a kmem that was killed at once" \
		'ended before its first interval' $words killed.db
done

mkdir inputs && cd inputs || exit
cp ../run.db ../kmem.db .
cp run.db other.db
ln kmem.db hard && ln -s kmem.db soft
: >run.db-journal
ln -s run.db-journal journal
echo @MEMALLOC_DATA@ >page.html
mkdir folder
for ((i = 0; i < 60; i++)); do
	ln run.db "folder/memalloc-$(date -d "$i sec" +%Y%m%d-%H%M%S).txt"
done
before=$(cksum ./*.* folder/*)
spared "a folder's default name" report run.db -o folder
spared "kmem's input" kmem -i kmem.db -o kmem.db
spared "by a hard link" kmem -i kmem.db -o hard
spared "by a symbolic link" kmem -i kmem.db -o soft
spared "read by a symbolic link" kmem -i soft -o kmem.db
spared "diff's first input" diff run.db other.db -o run.db
spared "diff's second input" diff run.db other.db -o other.db
spared "a database's journal" report run.db -o run.db-journal
spared "a journal by another name" report run.db -o journal
spared "a journal that is yet to be written" report other.db -o other.db-journal
MEMALLOC_WEB_TEMPLATE=page.html spared "the empty page" report run.db -o page.html
# shellcheck disable=SC2094 # That is the mistake under test.
"$MEMALLOC" report run.db >>run.db 2>/dev/null
check_eq "spared: as standard output" 2 $?
check_eq "every input is as it was" "$before" "$(cksum ./*.* folder/*)"
ln -s loop.db loop.tar.gz
check_match "a package may not replace its own database" 'would replace loop.db' \
	"$("$SYNTHESIZE" loop 4 1 0 2>&1)"
cd ..

check_eq "a package is private" 600 "$(stat -c %a run.tar.gz)"
check_eq "and so are its members" -rw------- "$(tar -tvzf run.tar.gz | cut -c -10 | uniq)"
(ulimit -f 300 && "$SYNTHESIZE" limited 300 1000 100 &>/dev/null)
check_eq "a database that is left is private" 600 "$(stat -c %a limited.db)"
echo @MEMALLOC_DATA@ >page
for suffix in txt json html; do
	check_eq "a .$suffix report is private" 600 \
		"$(MEMALLOC_WEB_TEMPLATE=page mode_after new.$suffix report run.db)"
done
check_eq "diff's report is private" 600 "$(mode_after diff.txt diff run.db)"
check_eq "kmem's report is private" 600 "$(mode_after kmem.txt kmem -i kmem.db)"
for suffix in prom folded pb.gz; do
	check_eq "a .$suffix report has no address, and is for all" 644 \
		"$(mode_after new.$suffix report run.db)"
done
check_eq "unless the umask says no" 640 \
	"$(umask 027 && mode_after masked.prom report run.db)"
while read -r file old new; do
	install -m "$old" /dev/null "$file"
	check_eq "$file of mode $old is replaced by $new" "$new" \
		"$(umask 077 && mode_after "$file" report run.db)"
done <<'END'
old.txt 644 600
old.txt 640 640
old.prom 600 600
old.prom 644 644
END

mkdir -m 1777 shared
mkdir real
ln -s ../real shared/mine
ln -s mine/own shared/link
echo old >real/own
"$MEMALLOC" report run.db -o shared/link
check_eq "one's own links are followed" "$report" "$(<real/own)"
ln -s circle circle
check_refused "a circle of links" 'Too many levels' report run.db -o circle
check_refused "a file as a folder" 'Not a directory' report run.db -o run.db/x
check_eq "/dev/stdout as a pipe" "$report" "$("$MEMALLOC" report run.db -o /dev/stdout)"
echo first >appended
"$MEMALLOC" report run.db -o /dev/stdout >>appended
check_eq "/dev/stdout as a file" "first"$'\n'"$report" "$(<appended)"
"$MEMALLOC" report run.db -o /dev/fd/3 3>third
check_eq "another descriptor" "$report" "$(<third)"
check "/dev/null" "$MEMALLOC" report run.db -o /dev/null
mkfifo shared/fifo
"$MEMALLOC" report run.db -o shared/fifo &
check_eq "one's own FIFO" "$report" "$(<shared/fifo)"

if ((EUID)); then
	skip "what another user planted" "only root can act as another user"
	exit
fi
unset SUDO_UID
chmod a+x "$SCRATCH"
install -m 640 -g $STRANGER /dev/null group.prom
"$MEMALLOC" report run.db -o group.prom
check_eq "a replaced file keeps its group" "640 $STRANGER" "$(stat -c '%a %g' group.prom)"

cp "$MEMALLOC" reader
check_match "another user is told why a package does not open" 'private, so use sudo' \
	"$(plant ./reader report run.tar.gz 2>&1)"

mkdir safe
mkdir -m 777 open
install -d -o $STRANGER home
echo precious >safe/victim
for link in shared/{planted,hunt.tar.gz} open/planted home/planted; do
	plant ln -s ../safe/victim "$link"
done
plant ln -s ../safe shared/way
plant ln -s ../safe/new shared/dangling
plant mkdir shared/folder
plant install -m 666 /dev/null shared/file
plant mkfifo shared/pipe
ln -s shared/planted indirect
ln -s ../safe/victim safe/link && ln -P safe/link shared/twin
planted "a link" shared/planted
planted "a link, without the sticky bit" open/planted
planted "a link in that user's folder" home/planted
planted "a link on the way" shared/way/victim
planted "a link to a folder" shared/way
planted "a link to nothing" shared/dangling
planted "a link behind one's own" indirect
planted "a hard link to one's own link" shared/twin
planted "a folder" shared/folder
planted "a file" shared/file
exec 3<>shared/pipe
planted "a FIFO" shared/pipe
exec 3<&-
for name in hunt way/hunt; do
	check_match "planted: a link for the package $name" 'another user' \
		"$("$SYNTHESIZE" shared/$name 4 1 0 2>&1)"
done
ln safe/victim shared/hard
"$MEMALLOC" report run.db -o shared/hard
check_eq "a hard link is replaced, not written through" "$report" "$(<shared/hard)"
check_eq "nothing was written behind them" "link victim precious" \
	"$(cd safe && echo * "$(<victim)")"
check "another user's own folder can be written to" "$MEMALLOC" report run.db -o home/new
SUDO_UID=$STRANGER "$MEMALLOC" report run.db -o shared/planted
check_eq "the links of whoever ran sudo are followed" "$report" "$(<safe/victim)"
