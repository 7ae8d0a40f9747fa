// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds a function in a library that is not linked.
 */
#include "base/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/log.h"
#include "base/status.h"

/* dlerror() gives only text. If mmap() failed, it does not even give the cause. */
static void refuse(const char *soname, bool is_open)
{
	const char *reason = dlerror();
	struct rlimit limit;

	if (is_open || strstr(reason, strerror(ENOENT)))
		log_error("%s; install the package that has %s", reason,
			  soname);
	else if (!getrlimit(RLIMIT_AS, &limit) &&
		 limit.rlim_cur != RLIM_INFINITY)
		log_error("%s; it may be out of memory under 'ulimit -v %ju'",
			  reason, (uintmax_t)limit.rlim_cur / 1024);
	else
		log_error("cannot load %s: %s", soname, reason);
}

void *library_function(void **known, const char *soname, const char *name)
{
	void *function = __atomic_load_n(known, __ATOMIC_ACQUIRE), *library;

	if (function)
		return function;
	/* Opening a library again only counts a reference. */
	library = dlopen(soname, RTLD_LAZY);
	function = library ? dlsym(library, name) : NULL;
	if (!function) {
		refuse(soname, library);
		exit(STATUS_ERROR);
	}
	__atomic_store_n(known, function, __ATOMIC_RELEASE);
	return function;
}
