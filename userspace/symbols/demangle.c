// SPDX-License-Identifier: GPL-2.0-or-later
/* This is a file of its own, since libiberty's header defines macros that clash with ours. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "symbols/names.h"

#undef ARRAY_SIZE
#define HAVE_DECL_BASENAME 1
#if __has_include("libiberty/demangle.h")
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/*
 * libiberty refuses names over 1,024 bytes to limit its recursion. Up to this length
 * fits on our stack.
 */
#define MANGLED_MAX 4096

char *names_demangle(const char *name)
{
	char *plain = alloc_check(strndup(name, strcspn(name, "@")));
	/* Without DMGL_VERBOSE, a Rust name loses the hash that each build changes. */
	int style = DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO;
	char *demangled;

	if (strlen(plain) <= MANGLED_MAX)
		style |= DMGL_NO_RECURSE_LIMIT;
	demangled = cplus_demangle(plain, style);
	if (!demangled)
		return plain;
	free(plain);
	return demangled;
}
