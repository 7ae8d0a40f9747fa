// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What /proc says about memory, with no help from the module.
 */
#include "host/usage.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "host/cgroups.h"

#define WORDS_MAX 4

/* A line's first words. Those that it lacks are "". */
struct words {
	char line[512];
	const char *word[WORDS_MAX];
};

static FILE *open_under(const char *root, const char *name)
{
	char *path = alloc_printf("%s%s", root, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

/* Closes the file at its end. A file that could not be opened is empty. */
static bool next_words(FILE *file, struct words *words)
{
	char *rest = words->line;

	if (!file)
		return false;
	if (!fgets(words->line, sizeof(words->line), file)) {
		fclose(file);
		return false;
	}
	for (int i = 0; i < WORDS_MAX; i++)
		words->word[i] = strtok_r(rest, " :\t\n", &rest) ?: "";
	return true;
}

static int64_t number_at(const struct words *words, int index)
{
	return strtoll(words->word[index], NULL, 10);
}

static uint64_t gauge_key(enum gauge_kind kind, const char *name, pid_t pid)
{
	return hash_text(hash_number(hash_number(HASH_START, kind), pid), name);
}

static struct gauge *find(const struct usage *usage, uint64_t key)
{
	uint32_t i = map_get(&usage->by_key, key);

	return i == MAP_NONE ? NULL : &usage->gauges[i];
}

const struct gauge *usage_match(const struct usage *usage,
				const struct gauge *gauge)
{
	return find(usage, gauge_key(gauge->kind, gauge->name, gauge->pid));
}

const struct gauge *usage_find(const struct usage *usage, enum gauge_kind kind,
			       const char *name)
{
	return find(usage, gauge_key(kind, name, 0));
}

int64_t usage_value(const struct usage *usage, enum gauge_kind kind,
		    const char *name)
{
	const struct gauge *gauge = usage_find(usage, kind, name);

	return gauge ? gauge->value : 0;
}

/* Caches may share a name; they are summed. */
static struct gauge *add(struct usage *usage, enum gauge_kind kind,
			 const char *name, pid_t pid, int64_t value)
{
	struct gauge new = { .kind = kind, .pid = pid }, *gauge;
	uint64_t key;

	snprintf(new.name, sizeof(new.name), "%s", name);
	key = gauge_key(kind, new.name, pid);
	gauge = find(usage, key);
	if (!gauge) {
		map_set(&usage->by_key, key, usage->count);
		gauge = ARRAY_APPEND(usage->gauges, usage->count);
		*gauge = new;
	}
	gauge->value += value;
	return gauge;
}

static int64_t sum_meminfo(const struct usage *usage, const char *const *names)
{
	int64_t sum = 0;

	for (; *names; names++)
		sum += usage_value(usage, GAUGE_MEMINFO, *names);
	return sum;
}

static void read_zoneinfo(struct usage *usage, const char *root)
{
	static const char *const gauges[][2] = {
		{ "present", USAGE_PRESENT },
		/* These are missing from MemFree. */
		{ "count", USAGE_FREE_ON_CPUS },
		{ "nr_zspages", USAGE_COMPRESSED },
	};
	FILE *file = open_under(root, "/proc/zoneinfo");
	struct words words;

	while (next_words(file, &words)) {
		for (size_t i = 0; i < ARRAY_SIZE(gauges); i++) {
			if (!strcmp(words.word[0], gauges[i][0]))
				add(usage, GAUGE_DERIVED, gauges[i][1], 0,
				    number_at(&words, 1) *
					    sysconf(_SC_PAGESIZE));
		}
	}
}

static void derive_totals(struct usage *usage)
{
	static const char *const total[] = { "MemTotal", NULL };
	static const char *const not_kernel[] = {
		"MemFree", "Active", "Inactive", "Unevictable", "Hugetlb", NULL,
	};
	/* Kernel stacks are vmalloc memory, so VmallocUsed has them. */
	static const char *const accounted[] = {
		"Slab",	      "VmallocUsed",   "Percpu",
		"PageTables", "SecPageTables", "Zswap",
		"GPUActive",  "GPUReclaim",    NULL,
	};
	int64_t kernel = sum_meminfo(usage, total) -
			 sum_meminfo(usage, not_kernel) -
			 usage_value(usage, GAUGE_DERIVED, USAGE_FREE_ON_CPUS);
	int64_t unaccounted = kernel - sum_meminfo(usage, accounted);
	int64_t balloon = usage_value(usage, GAUGE_MEMINFO, "Balloon");

	/* Some drivers take their balloon out of MemTotal, and nothing says which. */
	if (balloon > unaccounted)
		balloon = 0;
	add(usage, GAUGE_DERIVED, USAGE_BALLOON, 0, balloon);
	add(usage, GAUGE_DERIVED, USAGE_KERNEL, 0, kernel);
	add(usage, GAUGE_DERIVED, USAGE_UNACCOUNTED, 0, unaccounted - balloon);
}

static void read_slabinfo(struct usage *usage, const char *root)
{
	FILE *file = open_under(root, "/proc/slabinfo");
	struct words words;

	while (next_words(file, &words)) {
		/* The name, objects in use, all objects, and the size of one. */
		int64_t bytes = number_at(&words, 1) * number_at(&words, 3);

		if (!number_at(&words, 3) || !strcmp(words.word[0], "slabinfo"))
			continue;
		add(usage, GAUGE_CACHE, words.word[0], 0, bytes)->count +=
			number_at(&words, 1);
		add(usage, GAUGE_DERIVED, USAGE_SLAB_OBJECTS, 0, bytes);
	}
}

/* This one and all below it. It closes the descriptor. */
static int64_t count_folders(int fd)
{
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	int64_t count = 1;

	if (!folder)
		return 0;
	while ((entry = readdir(folder))) {
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") &&
		    strcmp(entry->d_name, ".."))
			count += count_folders(openat(fd, entry->d_name,
						      O_RDONLY | O_CLOEXEC));
	}
	closedir(folder);
	return count;
}

/*
 * Version 1 counts the dying only together with the living, which have folders. All
 * of those are seen only at the true root, which has release_agent. -1 if unknown.
 */
static int64_t count_dying_v1(const char *root)
{
	char *path = alloc_printf("%s" CGROUPS_V1_MEMORY, root);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int64_t all = 0, living;
	struct words words;
	FILE *file;

	free(path);
	if (fd < 0)
		return -1;
	if (faccessat(fd, "release_agent", F_OK, 0)) {
		close(fd);
		return -1;
	}
	file = open_under(root, "/proc/cgroups");
	while (next_words(file, &words)) {
		if (!strcmp(words.word[0], "memory"))
			all = number_at(&words, 2);
	}
	living = count_folders(fd);
	return all > living ? all - living : 0;
}

static void read_dying_cgroups(struct usage *usage, const char *root)
{
	FILE *file = open_under(root, "/sys/fs/cgroup/cgroup.stat");
	int64_t dying = count_dying_v1(root);
	struct words words;

	if (!file)
		file = open_under(root, "/sys/fs/cgroup/unified/cgroup.stat");
	while (next_words(file, &words)) {
		if (!strcmp(words.word[0], "nr_dying_descendants"))
			dying = (dying > 0 ? dying : 0) + number_at(&words, 1);
	}
	if (dying >= 0)
		add(usage, GAUGE_DERIVED, USAGE_DYING_CGROUPS, 0, dying);
}

int usage_read_totals(struct usage *usage, const char *root)
{
	FILE *file = open_under(root, "/proc/meminfo");
	struct words words;

	if (!file)
		return log_error("cannot read /proc/meminfo: %m; mount /proc");
	while (next_words(file, &words)) {
		if (!strcmp(words.word[2], "kB"))
			add(usage, GAUGE_MEMINFO, words.word[0], 0,
			    number_at(&words, 1) * (int64_t)KIB);
	}
	read_zoneinfo(usage, root);
	derive_totals(usage);
	return 0;
}

int usage_read_kernel(struct usage *usage, const char *root)
{
	if (usage_read_totals(usage, root))
		return -1;
	read_slabinfo(usage, root);
	read_dying_cgroups(usage, root);
	return 0;
}

void usage_read_process(struct usage *usage, const char *root, pid_t pid)
{
	char path[32], name[64] = "";
	struct words words;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	file = open_under(root, path);
	while (next_words(file, &words)) {
		if (!strcmp(words.word[0], "Name"))
			snprintf(name, sizeof(name), "%s", words.word[1]);
		else if (!strcmp(words.word[0], "RssAnon") ||
			 !strcmp(words.word[0], "RssShmem") ||
			 !strcmp(words.word[0], "VmSwap"))
			add(usage, GAUGE_PROCESS, name, pid,
			    number_at(&words, 1) * (int64_t)KIB);
	}
}

void usage_read_processes(struct usage *usage, const char *root)
{
	char *path = alloc_printf("%s/proc", root);
	DIR *dir = opendir(path);
	const struct dirent *entry;
	uint64_t pid;

	free(path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		if (units_parse_number(entry->d_name, &pid) &&
		    (pid_t)pid != getpid())
			usage_read_process(usage, root, (pid_t)pid);
	}
	closedir(dir);
}

void usage_free(struct usage *usage)
{
	free(usage->gauges);
	map_clear(&usage->by_key);
	*usage = (struct usage){};
}
