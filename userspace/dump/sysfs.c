// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the dumped kernel's sysfs tree, the only place that has the aliases of merged
 * caches. Any cache's kobject leads to the tree, so this also finds the modules without
 * a symbol for their list.
 */
#include <string.h>

#include "dump/dump.h"
#include "host/caches.h"

#define CHILDREN_MAX 100000
#define NAME_BYTES 128
#define NODE_TYPE_MASK 0xf
#define NODE_IS_LINK 0x4

struct folder {
	uint64_t *nodes;
	size_t count;
};

static uint64_t parent_of(struct memory *memory, uint64_t node)
{
	return memory_follow(memory, node,
			     "kernfs_node.parent|kernfs_node.__parent");
}

static char *name_of(struct memory *memory, uint64_t node, char *name)
{
	return memory_name(memory,
			   memory_follow(memory, node, "kernfs_node.name"),
			   name, NAME_BYTES);
}

static void add_child(struct memory *memory, struct folder *folder,
		      uint64_t parent, uint64_t link)
{
	uint64_t node = link - memory_field(memory, "kernfs_node.rb").offset;

	if (link && folder->count < CHILDREN_MAX &&
	    parent_of(memory, node) == parent)
		*ARRAY_APPEND(folder->nodes, folder->count) = node;
}

/* List a directory's children, which are in a red-black tree. The caller frees @nodes. */
static struct folder list_folder(struct memory *memory, uint64_t node)
{
	struct folder folder = {};

	add_child(memory, &folder, node,
		  memory_follow(memory, node, "kernfs_node.dir.children"));
	for (size_t i = 0; i < folder.count; i++) {
		add_child(memory, &folder, node,
			  memory_follow(memory, folder.nodes[i],
					"kernfs_node.rb.rb_left"));
		add_child(memory, &folder, node,
			  memory_follow(memory, folder.nodes[i],
					"kernfs_node.rb.rb_right"));
	}
	return folder;
}

/* 0 if there is none. */
static uint64_t find_child(struct memory *memory, uint64_t node,
			   const char *wanted)
{
	struct folder folder = list_folder(memory, node);
	char name[NAME_BYTES];
	uint64_t child = 0;

	for (size_t i = 0; i < folder.count && !child; i++) {
		if (!strcmp(name_of(memory, folder.nodes[i], name), wanted))
			child = folder.nodes[i];
	}
	free(folder.nodes);
	return child;
}

/* The node of /sys/kernel/slab; or 0. */
static uint64_t find_slab_folder(const struct dump *dump)
{
	struct memory *memory = dump->memory;
	char name[NAME_BYTES];

	for (size_t i = 0; i < dump->cache_count; i++) {
		uint64_t node = parent_of(
			memory, memory_follow(memory, dump->caches[i].address,
					      "kmem_cache.kobj.sd"));

		if (!strcmp(name_of(memory, node, name), "slab"))
			return node;
	}
	return 0;
}

static void find_aliases(struct memory *memory, uint64_t node,
			 struct profile *names)
{
	struct folder folder = list_folder(memory, node);
	struct cache_link *links = NULL;
	char name[NAME_BYTES];
	size_t count = 0;

	for (size_t i = 0; i < folder.count; i++) {
		uint64_t child = folder.nodes[i];
		struct cache_link *link;

		if ((memory_follow(memory, child, "kernfs_node.flags") &
		     NODE_TYPE_MASK) != NODE_IS_LINK)
			continue;
		link = ARRAY_APPEND(links, count);
		link->name = alloc_string(name_of(memory, child, name));
		child = memory_follow(memory, child,
				      "kernfs_node.symlink.target_kn");
		link->target = alloc_string(name_of(memory, child, name));
	}
	caches_note_links(names, links, count);
	free(folder.nodes);
}

/* Code that is built in has a folder there too, but no module. */
static void find_modules(struct dump *dump, uint64_t node)
{
	struct folder folder = list_folder(dump->memory, node);
	uint64_t offset = types_field(dump->types, "module.mkobj").offset;

	for (size_t i = 0; i < folder.count; i++) {
		uint64_t object =
			dump_follow(dump, folder.nodes[i], "kernfs_node.priv");

		if (dump_follow(dump, object, "module_kobject.mod") ==
		    object - offset)
			dump_add_module_symbols(dump, object - offset);
	}
	free(folder.nodes);
}

int dump_read_sysfs(struct dump *dump, struct profile *names)
{
	struct memory *memory = dump->memory;
	uint64_t folder = find_slab_folder(dump);

	if (memory->was_interrupted)
		return 0;
	if (!folder)
		return dump_file_refuse_damaged(
			&dump->file,
			"none of its slab caches leads to /sys/kernel/slab");
	find_aliases(memory, folder, names);
	folder = parent_of(memory, parent_of(memory, folder));
	find_modules(dump, find_child(memory, folder, "module"));
	return 0;
}
