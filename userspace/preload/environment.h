/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Looks at an environment that need not be the process's own.
 */
#ifndef PRELOAD_ENVIRONMENT_H
#define PRELOAD_ENVIRONMENT_H

#include <string.h>

/* The place of the variable, or of the NULL that ends the list. */
static inline size_t environment_find(char *const *environment,
				      const char *name)
{
	size_t length = strlen(name), i = 0;

	while (environment[i] && (strncmp(environment[i], name, length) != 0 ||
				  environment[i][length] != '='))
		i++;
	return i;
}

#endif /* PRELOAD_ENVIRONMENT_H */
