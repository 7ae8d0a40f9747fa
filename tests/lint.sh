#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# Usage: lint.sh [FILE...]
#
# Checks the files or folders named, or the whole project, and prints a TAP line
# for each checker that had something to read. ONLY="NAME..." picks checkers.
set -uo pipefail
# shellcheck source=tests/vm/common.sh
. "$(dirname "$0")/vm/common.sh"

CHECKERS="licences versions layers clang_format shellcheck codespell mandoc
	kernel_doc checkpatch module_cycles sparse reader_cycles clang_tidy web"
NOTHING_TO_READ=77

# pick REGEX: set FILES to the chosen files that match, or end the checker.
pick() {
	mapfile -t FILES < <(printf '%s\n' "${CHOSEN[@]}" | grep -E "$1")
	[ ${#FILES[@]} -gt 0 ] || exit "$NOTHING_TO_READ"
}

# silent COMMAND...: fail if the command fails or prints anything.
silent() {
	local output status

	output=$("$@" 2>&1)
	status=$?
	[ -z "$output" ] || echo "$output"
	[ "$status" = 0 ] && [ -z "$output" ]
}

# forbid WHY CONTENT PATHS [EXCEPT]: no file in PATHS has a line like CONTENT.
forbid() {
	printf '%s\n' "${CHOSEN[@]}" | grep -E "$3" | grep -Ev "${4:-^$}" |
		xargs -r -d '\n' grep -HnE -- "$2" | sed "s|\$|  <- $1|"
	return 0
}

lint_licences() {
	local file licence status=0

	pick '\.(c|cc|h|sh|bash|js|mjs|py|mk)$|(^|/)(Makefile|Kbuild)$'
	for file in "${FILES[@]}"; do
		licence=GPL-2.0
		[[ $file != userspace/* ]] || licence=GPL-2.0-or-later
		head -n 3 "$file" | grep -q "SPDX-License-Identifier: (\?$licence" &&
			continue
		echo "$file: no SPDX line for $licence"
		status=1
	done
	return "$status"
}

version_tests() {
	forbid "probe the feature instead" 'LINUX_VERSION_CODE|KERNEL_VERSION\(' \
		'\.[ch]$'
	forbid "only module/compat knows kernel versions" \
		'(^|[^A-Z_])(MEMALLOC_)?HAVE_[A-Z]' '^module/.*\.[ch]$' ^module/compat/
}

lint_versions() {
	pick '\.[ch]$'
	silent version_tests
}

lint_layers() {
	pick '^(module|userspace)/.*\.[ch]$'
	silent tests/layers.sh includes "${FILES[@]}"
}

# objects_of HALF DIR: the object files in DIR that have a source in HALF.
objects_of() {
	list_files "$1" | sed -n "s|^$1/\(.*\)\.c\$|$2/\1.o|p" |
		xargs -d '\n' ls 2>/dev/null
}

lint_module_cycles() {
	local built

	pick '^module/.*\.[ch]$'
	built=$(tests/vm/build.sh 6.1 modules) || return
	mapfile -t FILES < <(objects_of module "$built/module")
	tests/layers.sh cycles "${FILES[@]}"
}

lint_reader_cycles() {
	pick '^userspace/.*\.[ch]$'
	tests/vm/build.sh 6.1 reader >/dev/null || return
	mapfile -t FILES < <(objects_of userspace "$WORK/reader-amd64")
	tests/layers.sh cycles "${FILES[@]}"
}

lint_clang_format() {
	pick '\.(c|cc|h)$'
	clang-format --dry-run -Werror -fno-color-diagnostics "${FILES[@]}"
}

lint_shellcheck() {
	pick '\.(sh|bash)$|^\.ci/run$'
	shellcheck --external-sources --format=gcc "${FILES[@]}"
}

lint_codespell() {
	pick .
	codespell --skip=COPYING,'*package-lock.json' \
		--ignore-words=tests/spelling.txt "${FILES[@]}"
}

lint_mandoc() {
	pick '\.8$'
	mandoc -T lint -W warning "${FILES[@]}"
}

lint_kernel_doc() {
	local checkpatch

	pick '^(module|include)/.*\.[ch]$'
	checkpatch=$(tests/tool.sh checkpatch) || return
	silent "${checkpatch%/*}/kernel-doc" -none "${FILES[@]}"
}

run_checkpatch() {
	local ignore=$1

	shift
	[ $# -gt 0 ] || return 0
	printf '%s\n' "$@" | xargs -d '\n' -n 8 -P "$(nproc)" "$CHECKPATCH" \
		--no-tree --strict --terse --no-summary --show-types \
		--ignore "$ignore" --file
}

lint_checkpatch() {
	local file kernel=() user=() status=0
	# Where clang-format breaks and aligns lines, it has the last word.
	local layout=OPEN_ENDED_LINE,PARENTHESIS_ALIGNMENT
	# Iterators and table rows must name an argument twice.
	layout+=,MACRO_ARG_REUSE
	# One that expands the rows of a list must end their statements.
	layout+=,TRAILING_SEMICOLON
	# The reader's also make members of structures, and parts of initializers.
	local lists=MULTISTATEMENT_MACRO_USE_DO_WHILE,MACRO_ARG_PRECEDENCE,COMPLEX_MACRO
	# Advice to use what only the kernel has, and libraries' own names.
	local kernel_only=PREFER_KERNEL_TYPES,BIT_MACRO,PREFER_PRINTF,PREFER_PACKED
	kernel_only+=,PREFER_DEFINED_ATTRIBUTE_MACRO,PREFER_FALLTHROUGH,ARRAY_SIZE
	kernel_only+=,SSCANF_TO_KSTRTO,NAKED_SSCANF,STRLCPY,VOLATILE,CAMELCASE
	kernel_only+=,CONST_STRUCT,USE_NEGATIVE_ERRNO,ENOSYS

	pick '\.[ch]$'
	CHECKPATCH=$(tests/tool.sh checkpatch) || return
	for file in "${FILES[@]}"; do
		case $file in
		module/* | tests/kunit/* | tests/*/module*/*) kernel+=("$file") ;;
		*) user+=("$file") ;;
		esac
	done
	run_checkpatch "$layout" "${kernel[@]}" || status=1
	run_checkpatch "$layout,$lists,$kernel_only" "${user[@]}" || status=1
	rm -f .checkpatch-camelcase.*
	return "$status"
}

# Findings in the kernel's own headers are not ours to fix.
lint_sparse() {
	local built output

	pick '^(module|include)/.*\.[ch]$'
	built=$(tests/vm/build.sh 6.1 modules) || return
	rsync -a --delete "$built/" "$WORK/sparse/"
	output=$(tests/vm/kbuild.sh 6.1 "$WORK/sparse" W=1 KCFLAGS=-Werror C=2 \
		CF=-D__CHECK_ENDIAN__ MEMALLOC_TESTS=1 memalloc.o 2>&1) || {
		echo "$output"
		return 1
	}
	! grep -E '(^|/)(module|include/memalloc)/.*(warning|error):' <<<"$output"
}

lint_clang_tidy() {
	local only=()

	pick '^userspace/.*\.c$'
	[ "$WHOLE_PROJECT" ] || only=("TIDY_SOURCES=${FILES[*]#userspace/}")
	make -s -j "$(nproc)" -C userspace "O=$WORK/reader-amd64" "${only[@]}" tidy
}

lint_web() {
	pick '^(userspace|tests)/web/.*\.m?js$'
	make -s -C userspace/web lint
}

# What git tracks or would add; in a tarball, whatever is not build output.
list_files() {
	if [ -e .git ]; then
		git ls-files --cached --others --exclude-standard -- "$@"
	else
		find "${@:-.}" -name node_modules -prune -o -name build -prune \
			-o -name generated -prune -o -type f -print | sed 's|^\./||'
	fi | sort -u | while read -r file; do
		[ ! -f "$file" ] || echo "$file"
	done
}

WHOLE_PROJECT=yes paths=() failed=0
for path; do
	[ -e "$path" ] || die "no such file: $path"
	WHOLE_PROJECT=
	paths+=("$(realpath --relative-to="$SRC" "$path")")
done
cd "$SRC" || exit
unset MAKEFLAGS MAKELEVEL MFLAGS
mapfile -t CHOSEN < <(list_files "${paths[@]}")
for checker in ${ONLY:-$CHECKERS}; do
	output=$("lint_$checker" 2>&1)
	case $? in
	0) echo "ok - lint: ${checker/_/-}" ;;
	"$NOTHING_TO_READ") ;;
	*)
		printf '%s\n' "not ok - lint: ${checker/_/-}" "$output"
		failed=1
		;;
	esac
done
exit $failed
