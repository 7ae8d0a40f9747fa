// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the slab caches that the kernel has merged. In sysfs, each name of a
 * merged cache is a link to the same folder.
 */
#include "host/caches.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/map.h"
#include "host/sysfile.h"

static int compare_links(const void *left, const void *right)
{
	const struct cache_link *a = left, *b = right;

	return strcmp(a->target, b->target) ?: strcmp(a->name, b->name);
}

static size_t read_links(const char *folder, struct cache_link **result)
{
	DIR *dir = opendir(folder);
	struct cache_link *links = NULL;
	const struct dirent *entry;
	size_t count = 0;

	while (dir && (entry = readdir(dir))) {
		char target[NAME_MAX + 1] = "";

		if (entry->d_type == DT_DIR ||
		    readlinkat(dirfd(dir), entry->d_name, target, NAME_MAX) < 0)
			continue;
		*ARRAY_APPEND(links, count) = (struct cache_link){
			.name = alloc_string(entry->d_name),
			.target = alloc_string(target),
		};
	}
	if (dir)
		closedir(dir);
	*result = links;
	return count;
}

static void note_aliases(struct profile *profile,
			 const struct cache_link *group, size_t count,
			 const struct cache_link *self)
{
	char *names = NULL;

	for (const struct cache_link *link = group; link < group + count;
	     link++) {
		if (link != self)
			alloc_append(&names, "%s%s", names ? "," : "",
				     link->name);
	}
	profile_add_note(profile, &profile->cache_aliases, self->name, names);
	free(names);
}

void caches_note_links(struct profile *profile, struct cache_link *links,
		       size_t count)
{
	size_t end = 0;

	if (count)
		qsort(links, count, sizeof(*links), compare_links);
	profile->cache_aliases.count = 0;
	for (size_t first = 0; first < count; first = end) {
		while (end < count &&
		       !strcmp(links[end].target, links[first].target))
			end++;
		for (size_t i = first; i < end && end - first > 1; i++)
			note_aliases(profile, &links[first], end - first,
				     &links[i]);
	}
	for (size_t i = 0; i < count; i++) {
		free(links[i].name);
		free(links[i].target);
	}
	free(links);
}

void caches_find_aliases(struct profile *profile, const char *folder)
{
	struct cache_link *links;
	size_t count = read_links(folder, &links);

	caches_note_links(profile, links, count);
}

static uint64_t attribute_of(const char *cache, int length, const char *name)
{
	char *path =
		alloc_printf(CACHES_FOLDER "/%.*s/%s", length, cache, name);
	uint64_t number = sysfile_number(path, "", 0);

	free(path);
	return number;
}

int64_t caches_object_bytes(const char *names)
{
	static struct map known;
	uint64_t key = hash_text(HASH_START, names);
	uint32_t bytes = map_get(&known, key);

	if (bytes != MAP_NONE)
		return bytes;
	for (bytes = 0; *names; names += strspn(names, " ")) {
		int length = (int)strcspn(names, " ");
		uint64_t objects = attribute_of(names, length, "objs_per_slab");
		uint64_t slab = sysconf(_SC_PAGESIZE)
				<< attribute_of(names, length, "order");

		/* Beside the slab, the kernel keeps a pointer to each object's cgroup. */
		if (objects)
			bytes += slab / objects + sizeof(void *);
		names += length;
	}
	map_set(&known, key, bytes);
	return bytes;
}
