// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A cgroup's reclaim reaches its dentries, inodes and page cache, with what hangs
 * on those. It never calls the shrinker of a driver.
 */
#include "cmd/check_caches.h"

#include <string.h>
#include <sys/prctl.h>

#include "model/excuses.h"

/* A row's objects, by who allocated them. */
struct makers {
	uint64_t command;
	/* It looks up the build id of each module that it sees. */
	uint64_t reader;
	uint64_t other_cgroups;
	/* The root cgroup has the kernel's threads, which may work for the command. */
	uint64_t unknown;
};

static struct makers makers_of(const struct ranking *ranking,
			       const struct row *row, const char *cgroup)
{
	struct makers makers = {};
	char reader[16] = "";

	prctl(PR_GET_NAME, reader);
	for (const struct site *site = ranking_first_site(ranking, row); site;
	     site = ranking_next_site(ranking, site)) {
		bool is_placed = cgroup && site->cgroup;

		if (is_placed && strstr(site->cgroup, cgroup))
			makers.command += site->counts.objects;
		else if (site->comm && !strcmp(site->comm, reader))
			makers.reader += site->counts.objects;
		else if (is_placed && strcmp(site->cgroup, "/") != 0)
			makers.other_cgroups += site->counts.objects;
		else
			makers.unknown += site->counts.objects;
	}
	return makers;
}

static bool is_inode(const struct stack *stack)
{
	return stack_has_function(stack, "alloc_inode") ||
	       excuses_is_part_of_inode(stack);
}

/* Whether some process has looked into sysfs, as udev does for each new device. */
static bool has_foreign_sysfs_inodes(const struct ranking *ranking,
				     const char *cgroup)
{
	for (size_t i = 0; i < ranking->row_count; i++) {
		const struct row *row = &ranking->rows[i];

		if (row->stack &&
		    stack_has_function(row->stack, "kernfs_iop_lookup") &&
		    is_inode(row->stack) &&
		    makers_of(ranking, row, cgroup).other_cgroups)
			return true;
	}
	return false;
}

enum cache_state check_cache_state(const struct ranking *ranking,
				   const struct row *row, const char *cgroup,
				   unsigned int batch_count)
{
	const struct stack *stack = row->stack;
	struct makers makers;

	/* A cached inode holds its node of sysfs, even once that is removed. */
	if (stack_has_function(stack, "__kernfs_new_node")) {
		if (!cgroup)
			return CACHE_UNTESTED;
		return has_foreign_sysfs_inodes(ranking, cgroup) ?
			       CACHE_FOREIGN :
			       CACHE_PINNED;
	}
	if (!(row->classes & 1U << CLASS_RECLAIMABLE) &&
	    !excuses_is_part_of_inode(stack))
		return CACHE_PINNED;
	makers = makers_of(ranking, row, cgroup);
	/* The rest would be too few to leave something in half of the batches. */
	if ((makers.reader || makers.other_cgroups) &&
	    2 * (makers.command + makers.unknown) < batch_count)
		return CACHE_FOREIGN;
	if (makers.command == row->counts.objects &&
	    (stack_has_function(stack, "__d_alloc") || is_inode(stack) ||
	     excuses_is_part_of_page(stack)))
		return CACHE_PINNED;
	return CACHE_UNTESTED;
}
