// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Walks the cgroup tree, which still has the dying cgroups, and then looks for the
 * pages and sockets that are charged to them. No symbol is needed: a socket leads to
 * the root of version 2, and a page to the root of the memory controller, which differs
 * under version 1.
 */
#include "inspect/cgroups.h"

#include "inspect/paths.h"

#define CGROUPS_MAX 4000000
#define DEPTH_MAX 64
#define CSS_ONLINE_FLAG 2
/* A page's pointer to its cgroup has flags in its low bits. */
#define CHARGE_FLAGS 7ULL

/* In rising order of how hard each is to get rid of. A cgroup counts under its highest. */
enum cause {
	CAUSE_UNEXPLAINED,
	CAUSE_CHILDREN,
	CAUSE_PAGE_CACHE,
	CAUSE_ANONYMOUS,
	CAUSE_SHMEM,
	CAUSE_SOCKETS,
};

static const char *const cause_names[] = {
	[CAUSE_UNEXPLAINED] = "unexplained",
	[CAUSE_CHILDREN] = "dying children",
	[CAUSE_PAGE_CACHE] = "page cache",
	[CAUSE_ANONYMOUS] = "anonymous pages",
	[CAUSE_SHMEM] = "tmpfs and shared memory",
	[CAUSE_SOCKETS] = "sockets",
};

struct dying {
	uint64_t cgroup;
	enum cause cause;
	/* One struct page or socket that shows that cause. */
	uint64_t example;
	uint64_t charged_bytes;
};

struct search {
	struct memory *memory;
	uint64_t socket_root, memory_root;
	struct dying *dying;
	size_t count;
	struct map by_cgroup;
	/* From a page's memcg pointer to its index in @dying plus 1; 0 for a live cgroup. */
	struct map by_charge;
	struct field charge, sock, socket, sock_cgroup, sock_charge;
	/* The socket's offset in its slot. Absent, and so 0, on kernels that put it first. */
	struct field socket_in_slot;
};

/* The struct sock of the socket in a slot of sock_inode_cache; 0 if the slot has none. */
static uint64_t sock_in_slot(const struct search *search, uint64_t slot)
{
	uint64_t socket = slot + search->socket_in_slot.offset;
	uint64_t sock = memory_get(search->memory, socket, search->sock);

	return memory_get(search->memory, sock, search->socket) == socket ?
		       sock :
		       0;
}

/* The root of a cgroup's tree; 0 if @cgroup is not one. */
static uint64_t root_of(struct memory *memory, uint64_t cgroup)
{
	for (int depth = 0; depth < DEPTH_MAX && is_cgroup(memory, cgroup);
	     depth++) {
		uint64_t parent =
			memory_follow(memory, cgroup, "cgroup.self.parent");

		if (!parent)
			return cgroup;
		cgroup = parent;
	}
	return 0;
}

static uint64_t cgroup_of_memcg(struct search *search, uint64_t memcg)
{
	return memory_follow(search->memory, memcg, "mem_cgroup.css.cgroup");
}

static void find_socket_root(void *context, uint64_t slot)
{
	struct search *search = context;
	uint64_t sock = search->socket_root ? 0 : sock_in_slot(search, slot);

	if (sock)
		search->socket_root = root_of(search->memory,
					      memory_get(search->memory, sock,
							 search->sock_cgroup));
}

/* A page names its memory cgroup, or on newer kernels an obj_cgroup that does. */
static void find_memory_root(void *context, uint64_t pfn, const void *page)
{
	struct search *search = context;
	struct memory *memory = search->memory;
	uint64_t charge = field_value(page, search->charge) & ~CHARGE_FLAGS;

	if (search->memory_root || !charge)
		return;
	search->memory_root = root_of(memory, cgroup_of_memcg(search, charge));
	if (search->memory_root)
		return;
	charge = memory_follow(memory, charge, "obj_cgroup.memcg");
	search->memory_root = root_of(memory, cgroup_of_memcg(search, charge));
}

static struct dying *blame(struct search *search, uint64_t cgroup,
			   enum cause cause, uint64_t example)
{
	uint32_t i = map_get(&search->by_cgroup, cgroup);

	if (i == MAP_NONE)
		return NULL;
	if (cause > search->dying[i].cause) {
		search->dying[i].cause = cause;
		search->dying[i].example = example;
	}
	return &search->dying[i];
}

static void find_dying(struct search *search, uint64_t root)
{
	struct memory *memory = search->memory;
	struct field children = memory_field(memory, "cgroup.self.children");
	struct field sibling = memory_field(memory, "cgroup.self.sibling");
	struct field flags = memory_field(memory, "cgroup.self.flags");
	struct map seen = {};
	uint64_t *queue = NULL;
	size_t count = 0;

	*ARRAY_APPEND(queue, count) = root;
	for (size_t i = 0;
	     i < count && memory_goes_on(memory, "Walking the cgroups",
					 (double)i / (double)count);
	     i++) {
		uint64_t head = queue[i] + children.offset,
			 link = memory_word(memory, head);

		if (!(memory_get(memory, queue[i], flags) & CSS_ONLINE_FLAG) &&
		    i) {
			map_set(&search->by_cgroup, queue[i], search->count);
			ARRAY_APPEND(search->dying, search->count)->cgroup =
				queue[i];
			if (link != head)
				blame(search, queue[i], CAUSE_CHILDREN, 0);
		}
		for (; link != head && count < CGROUPS_MAX;
		     link = memory_word(memory, link)) {
			uint64_t child = link - sibling.offset;

			if (!is_cgroup(memory, child) ||
			    map_get(&seen, child) != MAP_NONE)
				break;
			map_set(&seen, child, 0);
			*ARRAY_APPEND(queue, count) = child;
		}
	}
	map_clear(&seen);
	free(queue);
}

static void blame_socket(void *context, uint64_t slot)
{
	struct search *search = context;
	struct memory *memory = search->memory;
	uint64_t socket = slot + search->socket_in_slot.offset;
	uint64_t sock = sock_in_slot(search, slot), memcg;

	if (!sock)
		return;
	blame(search, memory_get(memory, sock, search->sock_cgroup),
	      CAUSE_SOCKETS, socket);
	memcg = memory_get(memory, sock, search->sock_charge) & ~CHARGE_FLAGS;
	if (memcg)
		blame(search, cgroup_of_memcg(search, memcg), CAUSE_SOCKETS,
		      socket);
}

/* Kernels that charge pages to an obj_cgroup reparent them, so there none will match. */
static void blame_page(void *context, uint64_t pfn, const void *page)
{
	static const enum cause causes[PAGE_KINDS] = {
		[PAGE_CACHE] = CAUSE_PAGE_CACHE,
		[PAGE_ANONYMOUS] = CAUSE_ANONYMOUS,
		[PAGE_SHMEM] = CAUSE_SHMEM,
	};
	struct search *search = context;
	const struct memory *memory = search->memory;
	uint64_t charge = field_value(page, search->charge) & ~CHARGE_FLAGS;
	uint32_t place = map_get(&search->by_charge, charge);

	if (place == MAP_NONE) {
		place = map_get(&search->by_cgroup,
				cgroup_of_memcg(search, charge)) +
			1;
		map_set(&search->by_charge, charge, place);
	}
	if (!place)
		return;
	blame(search, search->dying[place - 1].cgroup,
	      causes[pages_kind(&memory->pages, pfn)],
	      memory_struct_of(memory, pfn))
		->charged_bytes +=
		pages_in_block(&memory->pages, pfn) * memory->page_size;
}

static char *describe_file(struct memory *memory, uint64_t page)
{
	uint64_t inode = memory_follow(memory, page,
				       "page.mapping > address_space.host");
	uint64_t super = memory_follow(memory, inode, "inode.i_sb");

	return memory_follow(memory, super, "super_block.s_type") ?
		       paths_of_file(memory, inode, 0) :
		       NULL;
}

static const char *describe(struct census *census, struct search *search,
			    const struct dying *dying)
{
	struct memory *memory = search->memory;
	char *path = paths_of_cgroup(memory, dying->cgroup);
	char *example = NULL;
	const char *text;

	if (dying->cause == CAUSE_SOCKETS)
		example = paths_of_socket(memory, dying->example);
	else if (dying->cause == CAUSE_PAGE_CACHE ||
		 dying->cause == CAUSE_SHMEM)
		example = describe_file(memory, dying->example);
	text = census_text(census, "such as %s%s%s", path,
			   example ? ", by " : "", example ?: "");
	free(path);
	free(example);
	return text;
}

int cgroups_explain(struct census *census, struct address_map *map)
{
	struct memory *memory = map->memory;
	struct search search = {
		.memory = memory,
		.charge = memory_field(memory, PAGE_CHARGE),
		.sock = memory_field(memory, "socket.sk"),
		.socket = memory_field(memory, "sock.sk_socket"),
		.sock_cgroup = memory_field(memory, "sock.sk_cgrp_data"),
		.sock_charge = memory_field(memory, "sock.sk_memcg"),
		.socket_in_slot = memory_field(memory, "sockfs_inode.socket"),
	};

	slabs_visit_objects(&map->slabs, "sock_inode_cache", find_socket_root,
			    &search);
	memory_visit_pages(memory, 1U << PAGE_ANONYMOUS, find_memory_root,
			   &search);
	if (!search.socket_root && !search.memory_root &&
	    !memory->was_interrupted)
		return log_error(
			"cannot find this kernel's cgroups: neither its sockets nor its pages name them");
	if (search.socket_root)
		find_dying(&search, search.socket_root);
	if (search.memory_root && search.memory_root != search.socket_root)
		find_dying(&search, search.memory_root);
	slabs_visit_objects(&map->slabs, "sock_inode_cache", blame_socket,
			    &search);
	memory_visit_pages(memory,
			   1U << PAGE_CACHE | 1U << PAGE_SHMEM |
				   1U << PAGE_ANONYMOUS,
			   blame_page, &search);
	for (size_t i = 0; i < search.count; i++) {
		const struct dying *dying = &search.dying[i];
		struct census_row *row = census_add(census, TABLE_DYING_CGROUPS,
						    cause_names[dying->cause],
						    dying->charged_bytes, 1);

		row->note = row->note ?: describe(census, &search, dying);
	}
	census_note(census, "Dying cgroups: %zu.", search.count);
	map_clear(&search.by_cgroup);
	map_clear(&search.by_charge);
	free(search.dying);
	return 0;
}
