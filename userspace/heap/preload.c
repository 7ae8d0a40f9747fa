// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the library that is preloaded. */
#include "heap/preload.h"

#include "base/alloc.h"
#include "base/home.h"
#include "preload/suits.h"

#define LIBRARY "libmemalloc_heap.so"

char *preload_variable_for(const char *command)
{
	char *library = home_find(LIBRARY, MEMALLOC_LIBDIR "/" LIBRARY);
	const char *others = getenv(PRELOAD_VARIABLE);
	char *value = NULL;

	if (suits_program(library, command, true, others))
		value = alloc_printf("%s%s%s", library, others ? ":" : "",
				     others ?: "");
	else
		log_info("%s cannot be given %s", command, library);
	free(library);
	return value;
}
