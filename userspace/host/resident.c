// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a process's status and smaps.
 */
#include "host/resident.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"

#define GUARD_MAX_BYTES (64 * KIB)

static FILE *open_file(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return fopen(path, "re");
}

static bool take(const char *line, const char *key, int64_t *bytes)
{
	if (strncmp(line, key, strlen(key)) != 0)
		return false;
	*bytes = strtoll(line + strlen(key), NULL, 10) * (int64_t)KIB;
	return true;
}

bool resident_read(struct resident *resident, pid_t pid)
{
	FILE *file = open_file(pid, "status");
	bool found = false;
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		found |= take(line, "RssAnon:", &resident->anonymous);
		take(line, "RssFile:", &resident->files);
		take(line, "RssShmem:", &resident->shared);
	}
	if (file)
		fclose(file);
	return found;
}

/* Nothing marks a thread's stack but the guard below it. */
bool resident_read_stacks(struct resident *resident, pid_t pid)
{
	uint64_t start, end, inode, guard_end = 0;
	FILE *file = open_file(pid, "smaps");
	char *line = NULL, access[5];
	int64_t bytes, sum = 0;
	bool is_stack = false;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		if (take(line, "Anonymous:", &bytes))
			sum += is_stack ? bytes : 0;
		if (!strchr("0123456789abcdef", *line) ||
		    sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %*s %*s %" SCNu64,
			   &start, &end, access, &inode) != 4)
			continue;
		is_stack = !inode &&
			   (start == guard_end || strstr(line, "[stack]") ||
			    strstr(line, "pthread stack"));
		if (!inode && !strcmp(access, "---p") &&
		    end - start <= GUARD_MAX_BYTES)
			guard_end = end;
	}
	if (file)
		fclose(file);
	free(line);
	if (sum)
		resident->stacks = sum;
	return sum;
}
