// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Looks beside the executable first, so that a reader run from its build folder uses the
 * files built with it.
 */
#include "base/installed.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

char *installed_find(const char *beside, const char *installed)
{
	char *program = realpath("/proc/self/exe", NULL), *path = NULL;

	if (program) {
		*strrchr(program, '/') = '\0';
		path = alloc_printf("%s/%s", program, beside);
		free(program);
	}
	if (path && !access(path, F_OK))
		return path;
	free(path);
	return alloc_string(installed);
}
