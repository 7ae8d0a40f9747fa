// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Knows the wrappers by their names, or by the files that they are in.
 */
#include "heap/wrappers.h"

#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"

/* A template's readable name begins with its return type, so these are mangled. */
static const char *const cxx_prefixes[] = {
	"_Znw", "_Zna", "_ZSt", "_ZNSt", "_ZNKSt", "_ZNSa", "_ZN9__gnu_cxx",
};

/* clang-format off */
static const char *const patterns[] = {
	/* In a static program, the C library is no file of its own. */
	"strdup", "strndup",
	/* gnulib, libiberty, git and many more */
	"x[mcz]alloc", "xrealloc", "xnmalloc", "x2*realloc", "xmallocz",
	"xreallocarray", "xstrdup", "xstrndup", "xmemdup*", "sh_x*alloc",
	/* Redis and Valkey */
	"z[mc]alloc*", "zrealloc*", "ztry*alloc*", "zstrdup", "valkey_*alloc",
	/* GLib */
	"g_*alloc", "g_*alloc0", "g_*alloc_n", "g_*alloc0_n", "g_strdup",
	"g_strndup", "g_memdup*",
	"Perl_safesys*alloc", "PyMem_*alloc", "_PyMem_*alloc", "PyObject_*alloc",
	"_PyObject_*alloc", "ruby_x*alloc*", "sqlite3*[Mm]alloc*",
	"sqlite3*[Rr]ealloc*", "CRYPTO_*alloc", "av_*alloc", "av_*allocz",
	"ngx_alloc", "ngx_calloc", "ngx_memalign",
	/* Rust */
	"__rust_*alloc*", "__rdl_*alloc*", "__rg_*alloc*", "__rustc::*",
	"alloc::*", "<alloc::*", "<* as alloc::*", "core::*", "<core::*",
	"<* as core::alloc::*", "std::alloc::*", "std::sys::*alloc*",
	"std::collections::*", "<std::collections::*", "hashbrown::*",
	"<hashbrown::*",
};

/* clang-format on */

/* "name" stands for "name(int)" too, and for the compiler's "name.part.0". */
static bool matches(const char *pattern, const char *name)
{
	char *plain = alloc_check(strndup(name, strcspn(name, "(.")));
	bool found = !fnmatch(pattern, name, 0) || !fnmatch(pattern, plain, 0);

	free(plain);
	return found;
}

static bool is_named(const char *name, const char *list)
{
	char *copy = alloc_string(list), *rest = copy;
	bool found = false;

	while (rest && !found) {
		const char *pattern = strsep(&rest, ",");

		found = matches(pattern + strspn(pattern, " "), name);
	}
	free(copy);
	return found;
}

bool wrappers_have(const struct frame *frame, const char *mangled,
		   const char *more)
{
	const char *name = frame->symbol;

	for (size_t i = 0; i < ARRAY_SIZE(cxx_prefixes); i++) {
		if (!strncmp(mangled, cxx_prefixes[i], strlen(cxx_prefixes[i])))
			return true;
	}
	for (size_t i = 0; *name && i < ARRAY_SIZE(patterns); i++) {
		if (*patterns[i] == *name && matches(patterns[i], name))
			return true;
	}
	return (frame->file && strstr(frame->file, "/include/c++/")) ||
	       (more && *name && is_named(name, more));
}
