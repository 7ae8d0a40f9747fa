// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lists processes, and reads what /proc says about each.
 */
#include "host/process.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/units.h"
#include "host/sysfile.h"

#define GUARD_MAX_BYTES (64 * KIB)

struct process_status process_read_status(pid_t pid)
{
	struct sysfile file = sysfile_open("/proc/%d/status", pid);
	struct process_status status = {};

	while (sysfile_next(&file)) {
		const char *line = file.line, *tab = strchr(line, '\t');

		if (!tab)
			continue;
		if (sysfile_begins(line, "Name:"))
			snprintf(status.name, sizeof(status.name), "%s",
				 tab + 1);
		if (sysfile_begins(line, "State:"))
			status.state = tab[1];
		/* It has a pid for each level of namespaces, the innermost last. */
		if (sysfile_begins(line, "NSpid:") && strchr(tab + 1, '\t'))
			status.inner_pid =
				(pid_t)strtol(strrchr(tab, '\t'), NULL, 10);
		sysfile_take(line, "PPid:", &status.parent);
		sysfile_take(line, "Threads:", &status.threads);
		sysfile_take(line, "FDSize:", &status.fd_slots);
		sysfile_take(line, "RssAnon:", &status.resident.anonymous);
		sysfile_take(line, "RssFile:", &status.resident.files);
		sysfile_take(line, "RssShmem:", &status.resident.shared);
		sysfile_take(line, "VmSwap:", &status.swapped);
		sysfile_take(line, "VmPin:", &status.pinned);
		sysfile_take(line, "VmExe:", &status.code);
		status.has_memory |=
			sysfile_take(line, "VmPTE:", &status.page_tables);
	}
	return status;
}

/* Only the guard pages below it show that a mapping is a thread's stack. */
int64_t process_stack_bytes(pid_t pid)
{
	struct sysfile file = sysfile_open("/proc/%d/smaps", pid);
	uint64_t start, end, inode, guard_end = 0;
	int64_t bytes, sum = 0;
	bool is_stack = false;
	char access[5];

	while (sysfile_next(&file)) {
		const char *line = file.line;

		if (is_stack && sysfile_take(line, "Anonymous:", &bytes))
			sum += bytes;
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
	return sum;
}

static struct pids list_pids(const char *path)
{
	DIR *folder = opendir(path);
	const struct dirent *entry;
	struct pids all = {};
	pid_t own = getpid();
	uint64_t pid;

	while (folder && (entry = readdir(folder))) {
		if (units_parse_number(entry->d_name, &pid) &&
		    (pid_t)pid != own)
			*ARRAY_APPEND(all.items, all.count) = (pid_t)pid;
	}
	if (folder)
		closedir(folder);
	return all;
}

struct pids process_list_all(void)
{
	return list_pids("/proc");
}

struct pids process_list_threads(pid_t pid)
{
	return list_pids(sysfile_path("/proc/%d/task", pid).text);
}

static bool descends(const struct map *parents, uint32_t pid, uint32_t ancestor)
{
	/* A pid that is reused while the list is read could make a loop. */
	for (size_t i = 0; i < parents->count && pid != MAP_NONE; i++) {
		pid = map_get(parents, pid);
		if (pid == ancestor)
			return true;
	}
	return false;
}

struct pids process_list_descendants(pid_t ancestor)
{
	struct pids all = process_list_all(), found = {};
	struct map parents = {};

	for (size_t i = 0; i < all.count; i++)
		map_set(&parents, all.items[i],
			process_read_status(all.items[i]).parent);
	for (size_t i = 0; i < all.count; i++)
		if (descends(&parents, all.items[i], ancestor))
			*ARRAY_APPEND(found.items, found.count) = all.items[i];
	map_clear(&parents);
	free(all.items);
	return found;
}
