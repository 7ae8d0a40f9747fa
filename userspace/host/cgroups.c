// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Looks cgroups up in their file system.
 */
#include "host/cgroups.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/sysfile.h"
#include "model/ranking.h"

/* A recording stores the whole list whenever it changes. */
#define NOTED_MAX 256

char *cgroups_path_of(const char *process, bool *is_v1)
{
	struct sysfile file = sysfile_open("%s/cgroup", process);
	char *path = NULL;

	*is_v1 = false;
	while (sysfile_next(&file)) {
		if (*is_v1)
			continue;
		*is_v1 = strstr(file.line, ":memory:/");
		if (!*is_v1 && !sysfile_begins(file.line, "0::/"))
			continue;
		free(path);
		path = alloc_string(strchr(file.line, '/'));
	}
	return path;
}

char *cgroups_own_folder(const char *root, bool *is_v1)
{
	char *path =
		cgroups_path_of(sysfile_path("%s/proc/self", root).text, is_v1);
	char *folder = NULL;

	if (path)
		folder = alloc_printf(
			"%s%s%s", root,
			*is_v1 ? CGROUPS_V1_MEMORY : CGROUPS_MOUNT, path);
	free(path);
	return folder;
}

/* Only the true root has release_agent in version 1, and lacks cgroup.type in 2. */
const char *cgroups_root(void)
{
	if (!access(CGROUPS_V1_MEMORY "/tasks", F_OK))
		return access(CGROUPS_V1_MEMORY "/release_agent", F_OK) ?
			       NULL :
			       CGROUPS_V1_MEMORY;
	if (!access("/sys/fs/cgroup/cgroup.controllers", F_OK))
		return access("/sys/fs/cgroup/cgroup.type", F_OK) ?
			       "/sys/fs/cgroup" :
			       NULL;
	if (!access("/sys/fs/cgroup/unified/cgroup.controllers", F_OK))
		return access("/sys/fs/cgroup/unified/cgroup.type", F_OK) ?
			       "/sys/fs/cgroup/unified" :
			       NULL;
	return NULL;
}

uint64_t cgroups_number(const char *folder, const char *name, const char *key,
			uint64_t otherwise)
{
	return sysfile_number(sysfile_path("%s/%s", folder, name).text, key,
			      otherwise);
}

/* The folder and all below it. */
static int64_t count_folders(const char *folder)
{
	FTS *walk = fts_open((char *[]){ (char *)folder, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	const FTSENT *entry;
	int64_t count = 0;

	while ((entry = fts_read(alloc_check(walk))))
		count += entry->fts_info == FTS_D;
	fts_close(walk);
	return count;
}

/*
 * Version 1 gives only the sum of dying and live cgroups. The live ones are folders,
 * but all of those are seen only from the true root.
 */
static int64_t count_dying_v1(void)
{
	struct sysfile file;
	int64_t all = 0;

	if (access(CGROUPS_V1_MEMORY "/release_agent", F_OK))
		return -1;
	file = sysfile_open("/proc/cgroups");
	while (sysfile_next(&file))
		sscanf(file.line, "memory %*d %" SCNd64, &all);
	all -= count_folders(CGROUPS_V1_MEMORY);
	return MAX(all, 0);
}

int64_t cgroups_count_dying(void)
{
	const char *key = "nr_dying_descendants ";
	uint64_t hybrid = cgroups_number(CGROUPS_MOUNT "/unified",
					 "cgroup.stat", key, UINT64_MAX);
	int64_t v2 = (int64_t)cgroups_number(CGROUPS_MOUNT, "cgroup.stat", key,
					     hybrid);
	int64_t v1 = count_dying_v1();

	return v1 < 0 || v2 < 0 ? MAX(v1, v2) : v1 + v2;
}

static bool is_missing(const char *root, const char *path)
{
	return access(sysfile_path("%s/%s", root, path).text, F_OK) &&
	       errno == ENOENT;
}

bool cgroups_is_removed(const char *path)
{
	const char *root = cgroups_root();

	return root && is_missing(root, path);
}

void cgroups_note_removed(struct profile *profile)
{
	struct notes *removed = &profile->removed_cgroups;
	const char *root = cgroups_root();
	struct ranking ranking;

	removed->count = 0;
	if (!root)
		return;
	ranking_build(&ranking, profile, BY_CGROUP);
	for (size_t i = 0; i < ranking.live_count && removed->count < NOTED_MAX;
	     i++) {
		const char *path = ranking.rows[i].name;

		/*
		 * Only a whole path can be looked up. Other names are like "(not
		 * kept)", or were cut short.
		 */
		if (*path == '/' && is_missing(root, path))
			profile_add_note(profile, removed, path, NULL);
	}
	ranking_free(&ranking);
}
