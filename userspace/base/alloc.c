// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Allocation that cannot fail.
 */
#include "base/alloc.h"

#include <stdarg.h>
#include <string.h>

#include "base/status.h"

void *alloc_check(void *memory)
{
	if (!memory) {
		log_error(
			"out of memory: memalloc limits itself to half of the available memory, and obeys ulimit");
		exit(STATUS_ERROR);
	}
	return memory;
}

void *alloc_zeroed(size_t count, size_t size)
{
	return alloc_check(calloc(count ? count : 1, size ? size : 1));
}

char *alloc_string(const char *text)
{
	return alloc_check(strdup(text));
}

char *alloc_printf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return alloc_check(text);
}

void alloc_append(char **text, const char *format, ...)
{
	char *before = *text, *more;
	va_list args;

	va_start(args, format);
	if (vasprintf(&more, format, args) < 0)
		more = NULL;
	va_end(args);
	*text = alloc_printf("%s%s", before ?: "", (char *)alloc_check(more));
	free(before);
	free(more);
}

/* No capacity is stored: the array doubles whenever its count is a power of two. */
void *alloc_grow(void *array, size_t count, size_t size)
{
	if (!(count & (count - 1)))
		array = alloc_check(
			reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}
