# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Reads the cases' header lines, and keeps the record of the cases that have
# passed. All of it is about the selected kernel.

# header SCRIPT KEY [DEFAULT]: the value of the script's "# KEY: value" line.
header() {
	local line

	while read -r line && [[ $line == \#* || -z $line ]]; do
		if [[ $line == "# $2: "* ]]; then
			echo "${line#*: }"
			return
		fi
	done <"$1"
	echo "${3-}"
}

has_tag() {
	[[ " $(header "$1" tags) " == *[\ ,]$2[\ ,]* ]]
}

is_for_kernel() {
	[[ " $(header "$1" kernels "$KERNEL") " == *" $KERNEL "* ]] &&
		{ [ "$KERNEL" = debug ] || ! has_tag "$1" debug; }
}

is_in_gate() {
	[[ " $(header "$1" gate) " == *" $KERNEL "* ]]
}

has_its_tools() {
	[ "$KERNEL_ARCH" = amd64 ] || ! has_tag "$1" host-tools
}

# Whether this kernel can show what the main one cannot. A case that does not
# say what it depends on depends on everything.
can_differ() {
	[ "$KERNEL_VARIES" = main ] ||
		[[ " $(header "$1" depends "$KERNEL_VARIES") " == *" $KERNEL_VARIES "* ]]
}

# Cases with equal settings share a boot.
settings_of() {
	echo "${SMP:-$(header "$1" smp 2)}|${MEM:-$(header "$1" mem 2G)}|$(
		header "$1" append)${APPEND:+ $APPEND}|${ICOUNT:-$(header "$1" icount)}|${PARALLEL:-$(
		header "$1" parallel)}|$(header "$1" qemu)"
}

# text_of SCRIPT: the script, and all that it sources.
text_of() {
	local file

	cat "$1"
	# shellcheck disable=SC2016 # the script's own words
	sed -n 's|^\. "\$SRC/\(.*\)"$|\1|p' "$1" | while read -r file; do
		text_of "$SRC/$file"
	done
}

# digest PATH...: of the files in and below these.
digest() {
	find -H "$@" -name go-cache -prune -o -type f -print0 | LC_ALL=C sort -z |
		xargs -0r md5sum | md5sum
}

# Call it after the build. The packages stand for QEMU and the guest's tools.
digest_inputs() {
	local root=/var/lib/dpkg/status

	[ "$KERNEL_ARCH" = amd64 ] || root+=" $(userland)/packages"
	# shellcheck disable=SC2046,SC2086 # one word a file
	COMMON_DIGEST=$(digest "$KERNEL_DIR"/{vmlinuz,config} "$VM"/{guest,lib.sh} \
		"$VM"/{run,qemu,cases}.sh "$SRC"/tests/{fixtures,kunit} \
		$(find "$WORK/$KERNEL" -name '*.ko') $(ls $root 2>/dev/null))
	READER_DIGEST=$(digest "$WORK/reader-$KERNEL_ARCH/memalloc")
	PROGRAMS_DIGEST=$(digest "$WORK/programs-$KERNEL_ARCH")
}

# inputs_of SCRIPT: a digest of all that decides its verdicts.
inputs_of() {
	local text name

	text=$(text_of "$1")
	{
		echo "$text $COMMON_DIGEST ${LENGTH-} $(settings_of "$1")"
		[[ ! $text =~ MEMALLOC([^_]|$) ]] || echo "$READER_DIGEST"
		[[ $text != *PROGRAMS* ]] || echo "$PROGRAMS_DIGEST"
		[[ $text != *TRACKER_MODULE* ]] || digest "$WORK/tracker-$KERNEL/memalloc.ko"
		[[ $text != *RELEASE* ]] || echo "$RELEASE_COMMIT"
		for name in ${GUEST_ENV-}; do
			echo "$name=${!name}"
		done
	} | md5sum
}

record_of() {
	echo "$WORK/passed/$KERNEL/${1##*/}${LENGTH:+.$LENGTH}"
}

# has_passed SCRIPT INPUTS
has_passed() {
	[ "$(cat "$(record_of "$1")" 2>/dev/null)" = "$2" ]
}

# record_result SCRIPT INPUTS VERDICTS: a case that only skipped has not passed.
record_result() {
	local name=${1##*/} record

	name=${name%.sh} record=$(record_of "$1")
	mkdir -p "${record%/*}"
	rm -f "$record"
	if grep -q "^ok $name: " "$3" && ! grep -q "^FAIL $name: " "$3"; then
		echo "$2" >"$record"
	fi
}
