// SPDX-License-Identifier: GPL-2.0-or-later
/* Apart from the rest, since libiberty's header defines much that is not its own. */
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

/* The library's own limit refuses any over 1,024. This many fit on the stack. */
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
