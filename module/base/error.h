/* SPDX-License-Identifier: GPL-2.0 */
/* Carries the reason for a refusal, which an errno alone cannot. */
#ifndef MEMALLOC_BASE_ERROR_H
#define MEMALLOC_BASE_ERROR_H

#include <linux/kernel.h>

struct memalloc_error {
	char text[200];
};

/* Sets the reason, and returns @err. */
static inline __printf(3, 4) int memalloc_fail(struct memalloc_error *error,
					       int err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	return err;
}

#endif /* MEMALLOC_BASE_ERROR_H */
