// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks the memory cgroups, and adds their charges to an inventory.
 *
 * A charge shows who allocated the memory, which may not be who holds it: a sender is
 * charged for what waits in the receiver's socket. So memory that only a charge shows is
 * never listed as freed by a restart.
 */
#include "host/charges.h"

#include <dirent.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "host/caches.h"
#include "host/cgroups.h"
#include "host/sysfile.h"

/* The sums for a cgroup and all below it. */
struct tally {
	int64_t cache, slab, kernel, dying;
	/* The empty cgroups that have not been given to a holder yet. */
	int64_t empty;
	bool is_populated;
};

struct walk {
	struct inventory *inventory;
	const char *root;
	bool is_v1, is_thorough;
};

/* Returns the cgroup's whole charge, which is 0 without the memory controller. */
static int64_t read_charges(const struct walk *walk, const char *folder,
			    struct tally *tally)
{
	int64_t all = (int64_t)cgroups_number(
		folder,
		walk->is_v1 ? "memory.usage_in_bytes" : "memory.current", "",
		0);
	int64_t anonymous = 0, files = 0, shmem = 0, slab = 0;
	struct sysfile stat;

	if (!all)
		return 0;
	stat = sysfile_open("%s/memory.stat", folder);
	while (sysfile_next(&stat)) {
		sysfile_take(stat.line, walk->is_v1 ? "total_rss " : "anon ",
			     &anonymous);
		sysfile_take(stat.line, walk->is_v1 ? "total_cache " : "file ",
			     &files);
		sysfile_take(stat.line, walk->is_v1 ? "total_shmem " : "shmem ",
			     &shmem);
		sysfile_take(stat.line, "slab_reclaimable ", &slab);
	}
	tally->cache = files - shmem;
	tally->slab = slab;
	tally->kernel = all - anonymous - files - slab;
	return all;
}

static void add_tally(struct tally *sum, const struct tally *part)
{
	sum->cache += part->cache;
	sum->slab += part->slab;
	sum->kernel += part->kernel;
	sum->dying += part->dying;
	sum->empty += part->empty;
	sum->is_populated |= part->is_populated;
}

static struct tally visit_cgroup(const struct walk *walk, const char *path);

static struct tally visit_children(const struct walk *walk, const char *folder,
				   const char *path)
{
	DIR *children = opendir(folder);
	const struct dirent *entry;
	struct tally sum = {};

	while (children && (entry = readdir(children))) {
		struct tally child;
		char *below;

		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		below = alloc_printf("%s/%s", path[1] ? path : "",
				     entry->d_name);
		child = visit_cgroup(walk, below);
		add_tally(&sum, &child);
		free(below);
	}
	if (children)
		closedir(children);
	return sum;
}

static struct tally visit_cgroup(const struct walk *walk, const char *path)
{
	uint32_t at = inventory_cgroup(walk->inventory, path);
	char *folder = alloc_printf("%s%s", walk->root, path);
	char *tasks = alloc_printf("%s/%s", folder,
				   walk->is_v1 ? "tasks" : "cgroup.threads");
	struct tally below = visit_children(walk, folder, path), all = below;
	struct holder *holder = &walk->inventory->holders[at];

	all.is_populated = below.is_populated || !sysfile_is(tasks, "");
	/* Empty cgroups count for their nearest ancestor that is in use, or that has many. */
	if (all.is_populated ||
	    below.empty >= holding_types[HOLDING_EMPTY_CGROUPS].pile) {
		inventory_claim(walk->inventory, at, at,
				&(struct claim){ .kind = HOLDING_EMPTY_CGROUPS,
						 .count = below.empty,
						 .name = folder });
		all.empty = 0;
	}
	all.empty += !all.is_populated;
	if (walk->is_thorough) {
		all.dying = (int64_t)cgroups_number(folder, "cgroup.stat",
						    "nr_dying_descendants ", 0);
		/* The root is charged for nothing, whatever its files say. */
		if (path[1])
			holder->charged_bytes =
				read_charges(walk, folder, &all);
	}
	holder->holdings[HOLDING_DYING_CGROUPS].count =
		MAX(all.dying - below.dying, 0);
	holder->holdings[HOLDING_PAGE_CACHE].bytes = all.cache - below.cache;
	holder->holdings[HOLDING_SLAB_CACHE].bytes = all.slab - below.slab;
	holder->holdings[HOLDING_OTHER_KERNEL].bytes =
		all.kernel - below.kernel;
	free(tasks);
	free(folder);
	return all;
}

int64_t charges_held_slab(const struct holder *holder)
{
	const struct holding *held = holder->holdings;

	return held[HOLDING_SOCKETS].count *
		       caches_object_bytes("dentry sock_inode_cache") +
	       held[HOLDING_PIPES].count *
		       caches_object_bytes("dentry inode_cache") +
	       held[HOLDING_TMPFS_INODES].count * caches_object_bytes("dentry");
}

/*
 * Subtract a holder's memory from the nearest cgroup that has charges, so that it does
 * not count twice.
 */
static void deduct(struct inventory *inventory, uint32_t at)
{
	const struct holding *held = inventory->holders[at].holdings;
	int64_t slab = charges_held_slab(&inventory->holders[at]);
	bool is_process = inventory->holders[at].pid;
	struct holding *charged;

	while (at != HOLDER_HOST && !inventory->holders[at].charged_bytes)
		at = inventory->holders[at].parent;
	/*
	 * A process in the root cgroup is not charged, so there is nothing to subtract.
	 * What the host holds may be charged to any cgroup.
	 */
	if (at == HOLDER_HOST && is_process)
		return;
	charged = inventory->holders[at].holdings;
	charged[HOLDING_SLAB_CACHE].bytes -= slab;
	charged[HOLDING_OTHER_KERNEL].bytes += slab;
	charged[HOLDING_PAGE_CACHE].bytes -= held[HOLDING_DELETED_CACHE].bytes;
	for (int kind = 0; kind < HOLDING_KINDS; kind++) {
		if (holding_types[kind].area >= MEMORY_UNMAPPED &&
		    holding_types[kind].freed_by == FREED_BY_RESTART)
			charged[HOLDING_OTHER_KERNEL].bytes -= held[kind].bytes;
	}
}

/*
 * After deduct(), a cgroup that holds more than it is charged for has a negative rest.
 * Other cgroups were charged for that memory, so scale their rests down instead.
 */
static void spread_negative_rests(struct inventory *inventory,
				  enum holding_kind kind)
{
	int64_t sum = inventory_sum(inventory, kind);

	for (size_t i = 0; i < inventory->count; i++) {
		struct holding *holding = &inventory->holders[i].holdings[kind];

		holding->bytes = MAX(holding->bytes, 0);
	}
	inventory_limit(inventory, kind, sum);
}

void charges_read(struct inventory *inventory, bool is_thorough)
{
	struct walk walk = { inventory, cgroups_root(),
			     .is_thorough = is_thorough };

	if (!walk.root)
		return;
	walk.is_v1 = !strcmp(walk.root, CGROUPS_V1_MEMORY);
	visit_cgroup(&walk, "/");
	for (uint32_t at = 0; at < inventory->count; at++)
		deduct(inventory, at);
	spread_negative_rests(inventory, HOLDING_PAGE_CACHE);
	spread_negative_rests(inventory, HOLDING_SLAB_CACHE);
	spread_negative_rests(inventory, HOLDING_OTHER_KERNEL);
}
