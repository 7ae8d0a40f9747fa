// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds a function in a library that is not linked.
 */
#include "base/library.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/status.h"

void *library_function(void **known, const char *soname, const char *name)
{
	void *function = __atomic_load_n(known, __ATOMIC_ACQUIRE), *library;

	if (function)
		return function;
	/* Opening a library again only counts a reference. */
	library = dlopen(soname, RTLD_LAZY);
	function = library ? dlsym(library, name) : NULL;
	if (!function) {
		log_error("%s; install the package that has %s", dlerror(),
			  soname);
		exit(STATUS_ERROR);
	}
	__atomic_store_n(known, function, __ATOMIC_RELEASE);
	return function;
}
