# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# depends: nothing
#
# The service rotates its recordings, and outlasts a full disk.

# has_packages N
has_packages() {
	local packages=(disk/service-*.tar.gz)

	[ -e "${packages[0]}" ] && ((${#packages[@]} >= $1))
}

mkdir disk
mount -t tmpfs -o size=16M none disk
"$MEMALLOC" service --folder disk --prometheus metrics -i 1 --rotate 2 2>log &
service=$!
check "recordings rotate" wait_until has_packages 2
check_eq "it samples" 65536 "$(</proc/memalloc/sample_bytes)"

fill() {
	cat /dev/zero >>disk/filler 2>/dev/null
	grep -q 'cannot write' log
}
check "a full disk is logged" wait_until fill
packages=(disk/service-*.tar.gz)
rm metrics
check "the metrics go on" wait_until test -e metrics
rm disk/filler
check "recording resumes when there is room" \
	wait_until has_packages $((${#packages[@]} + 1))
kill -TERM $service
check "it ends well" wait $service

unreadable=
for file in disk/service-*; do
	"$MEMALLOC" report "$file" >/dev/null || unreadable+=" $file"
done
check_eq "every file that it left opens" none "${unreadable:-none}"
umount disk
