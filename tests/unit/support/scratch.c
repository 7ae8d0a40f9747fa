// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes and removes a test's folder.
 */
#include "scratch.h"

#include <ftw.h>
#include <unistd.h>

#include "base/alloc.h"

#define OPEN_FOLDERS 8

int scratch_enter(void **state)
{
	char *folder = alloc_string("/tmp/memalloc-test-XXXXXX");

	*state = folder;
	return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type,
			struct FTW *place)
{
	return remove(path);
}

int scratch_leave(void **state)
{
	int err = chdir("/") ?:
			       nftw(*state, remove_entry, OPEN_FOLDERS,
				    FTW_DEPTH | FTW_PHYS);

	free(*state);
	return err;
}
