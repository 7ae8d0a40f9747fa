#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#
# A compile probe writes its answer, and never any other file.
# shellcheck source=tests/host/lib.bash
. "$(dirname "$0")/lib.bash"

echo 'int sound;' >sound.c
printf '#!/bin/sh\nexec cc "$@"\n' >compiler
chmod +x compiler
before=$(cksum compiler)

# probe [RELEASE]: print the status and the messages.
probe() {
	local error

	error=$(sh "$SRC/module/compat/probe.sh" "$@" sound.c sound.answer ./compiler -O2 2>&1)
	echo "$? $error"
}

check_eq "a question that compiles is answered" "0  #define HAVE_SOUND 1" \
	"$(probe 6.1.0) $(<sound.answer)"
refusal="1 memalloc: KERNELRELEASE is empty; name the kernel's release, or leave it unset"
check_eq "an empty release is refused" "$refusal" "$(probe '')"
check_match "and so is a missing one" '^1 usage: ' "$(probe)"
check_eq "the compiler is left alone" "$before" "$(cksum compiler)"
