#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: probe.sh RELEASE QUESTION.c NAME.answer COMPILER [FLAG...]
# Writes "#define HAVE_QUESTION 1" to NAME.answer if the question compiles.
set -eu

release=$1 question=$2 answer=$3
shift 3
if [ -z "$release" ]; then
	echo "memalloc: KERNELRELEASE is empty; name the kernel's release, or leave it unset" >&2
	exit 1
fi
# If the arguments had shifted, the answer would overwrite some other file.
if [ "$answer" = "${answer%.answer}" ]; then
	echo "usage: probe.sh RELEASE QUESTION.c NAME.answer COMPILER [FLAG...]" >&2
	exit 1
fi
name=$(basename "$question" .c)
macro=HAVE_$(echo "$name" | tr '[:lower:]' '[:upper:]')
log=${answer%.answer}.log
mkdir -p "$(dirname "$answer")"

# Only the warnings that mean "another interface" may decide the answer.
if "$@" -fsyntax-only -Wno-error -Werror=incompatible-pointer-types \
	-Werror=implicit-function-declaration -Werror=int-conversion \
	"$question" >"$log" 2>&1; then
	echo "#define $macro 1" >"$answer"
elif [ "$name" = sanity ]; then
	cat "$log" >&2
	echo "memalloc: the headers of $release do not compile" >&2
	exit 1
else
	echo "/* no $macro */" >"$answer"
fi
