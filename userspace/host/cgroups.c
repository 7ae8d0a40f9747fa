// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Looks cgroups up in their file system.
 */
#include "host/cgroups.h"

#include <errno.h>
#include <string.h>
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
	char *self = alloc_printf("%s/proc/self", root), *folder = NULL;
	char *path = cgroups_path_of(self, is_v1);

	if (path)
		folder = alloc_printf(
			"%s%s%s", root,
			*is_v1 ? CGROUPS_V1_MEMORY : CGROUPS_MOUNT, path);
	free(path);
	free(self);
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

static bool is_missing(const char *root, const char *path)
{
	char *whole = alloc_printf("%s/%s", root, path);
	bool missing = access(whole, F_OK) && errno == ENOENT;

	free(whole);
	return missing;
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
