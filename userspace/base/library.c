// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds a function in a library that is not linked.
 */
#include "base/library.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/status.h"

void *library_function(const char *soname, const char *name)
{
	/* Opening a library again only counts a reference. */
	void *library = dlopen(soname, RTLD_LAZY);
	void *function = library ? dlsym(library, name) : NULL;

	if (!function) {
		log_error("%s; install the package that has %s", dlerror(),
			  soname);
		exit(STATUS_ERROR);
	}
	return function;
}
