// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds a process's descendants, and names them.
 */
#include "host/family.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/units.h"
#include "host/sysfile.h"

#define NAMED_MAX 10

/* 0 if it has ended. */
static pid_t parent_of(pid_t pid)
{
	char path[32], line[128] = "";
	const char *name_end;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	file = fopen(path, "re");
	if (!file)
		return 0;
	fread(line, 1, sizeof(line) - 1, file);
	fclose(file);
	/* "PID (NAME) STATE PARENT", and the name may hold anything. */
	name_end = strrchr(line, ')');
	if (!name_end || strlen(name_end) < strlen(") S "))
		return 0;
	return (pid_t)strtol(name_end + strlen(") S "), NULL, 10);
}

static bool descends(const struct map *parents, uint32_t pid, uint32_t ancestor)
{
	/* Pids reused during the scan could make a loop. */
	for (size_t i = 0; i < parents->count && pid != MAP_NONE; i++) {
		pid = map_get(parents, pid);
		if (pid == ancestor)
			return true;
	}
	return false;
}

struct pids family_everyone(void)
{
	DIR *folder = opendir("/proc");
	const struct dirent *entry;
	struct pids all = {};
	uint64_t pid;

	while (folder && (entry = readdir(folder))) {
		if (units_parse_number(entry->d_name, &pid) &&
		    (pid_t)pid != getpid())
			*ARRAY_APPEND(all.items, all.count) = (pid_t)pid;
	}
	if (folder)
		closedir(folder);
	return all;
}

pid_t family_own_pid(pid_t pid, bool *is_nested)
{
	struct sysfile status = sysfile_open("/proc/%d/status", pid);
	pid_t own = pid;

	*is_nested = false;
	while (sysfile_next(&status)) {
		const char *last = strrchr(status.line, '\t');

		if (!last || !sysfile_begins(status.line, "NSpid:"))
			continue;
		own = (pid_t)strtol(last, NULL, 10);
		*is_nested = last != strchr(status.line, '\t');
	}
	return own;
}

struct pids family_descendants(pid_t ancestor)
{
	struct pids all = family_everyone(), found = {};
	struct map parents = {};

	for (size_t i = 0; i < all.count; i++)
		map_set(&parents, all.items[i], parent_of(all.items[i]));
	for (size_t i = 0; i < all.count; i++)
		if (descends(&parents, all.items[i], ancestor))
			*ARRAY_APPEND(found.items, found.count) = all.items[i];
	map_clear(&parents);
	free(all.items);
	return found;
}

static int compare_pids(const void *left, const void *right)
{
	return *(const pid_t *)left - *(const pid_t *)right;
}

char *family_describe(struct pids *pids)
{
	char *text = NULL;

	qsort(pids->items, pids->count, sizeof(*pids->items), compare_pids);
	for (size_t i = 0; i < pids->count && i < NAMED_MAX; i++)
		alloc_append(&text, "%s%d", i ? ", " : "pid ", pids->items[i]);
	if (pids->count > NAMED_MAX)
		alloc_append(&text, ", ...");
	return text;
}
