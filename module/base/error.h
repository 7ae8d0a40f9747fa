/* SPDX-License-Identifier: GPL-2.0 */
/* Carries the reason for a refusal, which an errno alone cannot. */
#ifndef MEMALLOC_BASE_ERROR_H
#define MEMALLOC_BASE_ERROR_H

#include <linux/kernel.h>

struct memalloc_error {
	char text[200];
};

/*
 * Sets the reason and evaluates to @err. It is a macro because some kernels force
 * inlining, which fails for a variadic function.
 */
#define memalloc_fail(error, err, format...)                             \
	({                                                               \
		scnprintf((error)->text, sizeof((error)->text), format); \
		(err);                                                   \
	})

#endif /* MEMALLOC_BASE_ERROR_H */
