// SPDX-License-Identifier: GPL-2.0
/*
 * Learns which slab caches are merged. The allocator keeps only the first name;
 * the others survive nowhere but as links in sysfs.
 */
#include <linux/mm.h>
#include <linux/namei.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "base/budget.h"
#include "base/folder.h"
#include "slab/aliases.h"

#define SLAB_FOLDER "/sys/kernel/slab/"
#define LINKS_MAX 2048
#define NAME_BYTES 64

struct link {
	unsigned long target;
	char name[NAME_BYTES];
};

struct memalloc_aliases {
	size_t count;
	struct link links[LINKS_MAX];
};

static void follow_link(struct link *link)
{
	char name[sizeof(SLAB_FOLDER) + NAME_BYTES];
	struct path path;

	snprintf(name, sizeof(name), SLAB_FOLDER "%s", link->name);
	if (kern_path(name, LOOKUP_FOLLOW, &path))
		return;
	link->target = d_inode(path.dentry)->i_ino;
	path_put(&path);
}

/**
 * memalloc_aliases_read() - list the names of all merged caches
 *
 * Context: Process. Sleeps.
 * Return: The list, which is empty if the caller sees no sysfs; or NULL for want
 * of memory.
 */
struct memalloc_aliases *memalloc_aliases_read(void)
{
	char *names = memalloc_folder_list(SLAB_FOLDER, DT_LNK), *name;
	struct memalloc_aliases *aliases = NULL;
	struct link *link;

	if (names)
		aliases = memalloc_alloc_uncharged(1, sizeof(*aliases));
	memalloc_for_each_name(name, aliases ? names : NULL) {
		link = &aliases->links[aliases->count];
		if (strscpy(link->name, name, sizeof(link->name)) < 0)
			continue;
		follow_link(link);
		if (++aliases->count == LINKS_MAX)
			break;
	}
	kvfree(names);
	return aliases;
}

void memalloc_aliases_free(struct memalloc_aliases *aliases)
{
	kvfree(aliases);
}

/**
 * memalloc_aliases_next() - get another name of a cache
 * @aliases: the list
 * @cache: one of its names
 * @cursor: zero at first; advanced
 *
 * Context: Any.
 * Return: The next name other than @cache, or NULL.
 */
const char *memalloc_aliases_next(const struct memalloc_aliases *aliases,
				  const char *cache, size_t *cursor)
{
	const struct link *self = aliases->links, *other;
	const struct link *end = self + aliases->count;

	while (self < end && strcmp(self->name, cache))
		self++;
	while (self < end && self->target && *cursor < aliases->count) {
		other = &aliases->links[(*cursor)++];
		if (other != self && other->target == self->target)
			return other->name;
	}
	return NULL;
}
