// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Recognizes inodes, dentries, mounts, cgroups, network namespaces and devices. The cache
 * seldom tells the type, since caches may be merged and many structures come from
 * kmalloc. So most are recognized by a pointer that leads back to the object.
 */
#include "inspect/roots.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "inspect/paths.h"

#define SEARCHED_WORDS 512
#define MOUNTS_TRIED 8
#define LINKS_COUNTED_MAX 4096
#define SHARED "shared by "

/* An object that is being looked at, with a copy of its first words. */
struct object {
	struct processes *processes;
	struct address_map *map;
	struct memory *memory;
	const char *cache;
	uint64_t start, words[SEARCHED_WORDS];
	size_t count;
};

static uint64_t pid_of(const struct processes *processes, uint32_t process)
{
	return memory_follow(processes->map->memory,
			     processes->items[process].task,
			     "task_struct.tgid");
}

const char *roots_join(struct profile *names, const char *a, const char *b)
{
	if (a == b || !strncmp(a, SHARED, strlen(SHARED)))
		return a;
	if (!strncmp(b, SHARED, strlen(SHARED)))
		return b;
	return profile_adopt(names, alloc_printf(SHARED "%s and %s",
						 strcmp(a, b) < 0 ? a : b,
						 strcmp(a, b) < 0 ? b : a));
}

/*
 * Name the processes that own a structure. NULL for what init shares with others, such
 * as its namespaces: that belongs to the host.
 */
static const char *name_processes(struct processes *processes,
				  const struct owned_struct *all, size_t count)
{
	uint32_t first = all->process, second = first;
	struct map seen = {};
	size_t distinct;

	for (size_t i = 0; i < count; i++) {
		uint32_t process = all[i].process;

		if (map_get(&seen, process) != MAP_NONE)
			continue;
		map_set(&seen, process, 0);
		if (pid_of(processes, process) < pid_of(processes, first)) {
			second = first;
			first = process;
		} else if (second == first) {
			second = process;
		}
	}
	distinct = seen.count;
	map_clear(&seen);
	if (distinct > 1 && pid_of(processes, first) <= 1 && !all->file)
		return NULL;
	if (distinct > 2)
		return address_map_text(processes->map,
					SHARED "%s and %zu other processes",
					processes_name(processes, first),
					distinct - 1);
	return roots_join(processes->map->names,
			  processes_name(processes, first),
			  processes_name(processes, second));
}

static struct root of_processes(struct processes *processes, uint64_t start,
				uint64_t size)
{
	size_t count;
	const struct owned_struct *all =
		processes_in(processes, start, size, &count);

	if (!all)
		return (struct root){};
	return (struct root){ name_processes(processes, all, count),
			      processes_route(processes, all), all->address,
			      .owned = all };
}

static bool is_super_block(struct memory *memory, uint64_t super)
{
	uint64_t top = memory_follow(memory, super, "super_block.s_root");

	return is_kernel_address(super) && top &&
	       memory_follow(memory, top, "dentry.d_sb") == super &&
	       memory_follow(memory, top, "dentry.d_parent") == top;
}

/*
 * Find an inode that is embedded in the object; or 0. Its mapping points back to it, but
 * any word may do that by chance, so it must also have a super block.
 */
static uint64_t find_inode(const struct object *object)
{
	struct memory *memory = object->memory;
	struct field host = memory_field(memory, "inode.i_data.host");

	for (size_t i = host.offset / WORD; host.size && i < object->count;
	     i++) {
		uint64_t inode = object->start + i * WORD - host.offset;

		if (object->words[i] == inode &&
		    is_super_block(memory,
				   memory_follow(memory, inode, "inode.i_sb")))
			return inode;
	}
	return 0;
}

/* The processes that own a mount's namespace; NULL for the host's namespace. */
static const char *users_of_mount(const struct object *object, uint64_t mount)
{
	return of_processes(object->processes,
			    memory_follow(object->memory, mount,
					  "mount.mnt_ns"),
			    WORD)
		.holder;
}

/*
 * A mount of @super: one in the host's namespace if there is one, or else the first; or
 * 0. Newer kernels have no mnt_instance, and link the mounts by plain pointers.
 */
static uint64_t find_mount(const struct object *object, uint64_t super)
{
	struct memory *memory = object->memory;
	uint32_t offset = memory_field(memory, "mount.mnt_instance").offset;
	uint64_t link = memory_follow(memory, super, "super_block.s_mounts");
	uint64_t first = 0;

	for (int i = 0; i < MOUNTS_TRIED; i++) {
		uint64_t mount = link - offset;

		if (memory_follow(memory, mount, "mount.mnt.mnt_sb") != super)
			break;
		link = memory_follow(
			memory, mount,
			"mount.mnt_instance|mount.mnt_next_for_sb");
		if (!is_kernel_address(
			    memory_follow(memory, mount, "mount.mnt_ns")))
			continue;
		if (!users_of_mount(object, mount))
			return mount;
		first = first ?: mount;
	}
	return first;
}

static const char *name_file_system(const struct object *object, uint64_t super)
{
	struct memory *memory = object->memory;
	uint64_t mount = find_mount(object, super);
	const char *users = users_of_mount(object, mount), *name;
	char type[32], *path;

	memory_name(memory,
		    memory_follow(memory, super,
				  "super_block.s_type > file_system_type.name"),
		    type, sizeof(type));
	if (!mount)
		return address_map_text(object->map, "%s, mounted nowhere",
					type);
	path = paths_of_mount(memory, mount);
	name = address_map_text(object->map, "%s at %s%s%s", type, path,
				users ? ", mounted for " : "", users ?: "");
	free(path);
	return name;
}

/* Whether all of a dentry's references are its children's, which reclaim frees first. */
static bool is_dentry_unused(struct memory *memory, uint64_t dentry)
{
	int32_t users = (int32_t)memory_follow(memory, dentry,
					       "dentry.d_lockref.count");
	uint64_t head =
		dentry +
		memory_field(memory, "dentry.d_subdirs|dentry.d_children")
			.offset;
	uint64_t link = memory_word(memory, head);

	for (int i = 0;
	     i < LINKS_COUNTED_MAX && users > 0 && link && link != head;
	     i++, users--)
		link = memory_word(memory, link);
	return users <= 0;
}

/* Each dentry has one reference to its inode. Any more pin the inode against reclaim. */
static enum root_kind kind_of_inode(struct memory *memory, uint64_t inode)
{
	uint32_t offset =
		memory_field(memory, "dentry.d_u.d_alias|dentry.d_alias").offset;
	int32_t users = (int32_t)memory_follow(memory, inode, "inode.i_count");
	uint64_t link = memory_follow(memory, inode, "inode.i_dentry");

	for (int i = 0; i < LINKS_COUNTED_MAX && link; i++, users--) {
		if (!is_dentry_unused(memory, link - offset))
			return ROOT_UNKNOWN;
		link = memory_word(memory, link);
	}
	return users > 0 ? ROOT_PINNED_FILE : ROOT_CACHE;
}

/*
 * A file with a name belongs to its file system. A deleted one belongs to its users, so
 * it is no root here.
 */
static struct root of_file_system(const struct object *object)
{
	struct memory *memory = object->memory;
	uint64_t inode = find_inode(object);
	uint64_t start = object->start;
	uint64_t super = memory_follow(memory, start, "dentry.d_sb");

	if (inode && inode_is_linked(memory, inode))
		return (struct root){
			name_file_system(object, memory_follow(memory, inode,
							       "inode.i_sb")),
			{ "super_block.s_inodes", "inode" },
			inode,
			.is_file = true,
			.file_kind = kind_of_inode(memory, inode)
		};
	if (!inode && is_super_block(memory, super) &&
	    (memory_follow(memory, start, "dentry.d_hash.pprev") ||
	     memory_follow(memory, super, "super_block.s_root") == start) &&
	    memory_follow(memory, start, "dentry.d_parent > dentry.d_sb") ==
		    super)
		return (struct root){ name_file_system(object, super),
				      { "super_block.s_root", "dentry" },
				      start,
				      .is_file = true,
				      .file_kind =
					      is_dentry_unused(memory, start) ?
						      ROOT_CACHE :
						      ROOT_UNKNOWN };
	if (is_super_block(memory, start))
		return (struct root){ name_file_system(object, start),
				      { NULL, "super_block" },
				      start,
				      .lists_all = true };
	return (struct root){};
}

/* A mount belongs to its namespace, not to the processes that have files open on it. */
static struct root of_mount(const struct object *object)
{
	struct memory *memory = object->memory;
	uint64_t mount = object->start;
	uint64_t super = memory_follow(memory, mount, "mount.mnt.mnt_sb");
	uint64_t top = memory_follow(memory, mount, "mount.mnt.mnt_root");

	if (!is_super_block(memory, super) ||
	    memory_follow(memory, top, "dentry.d_sb") != super ||
	    !is_kernel_address(memory_follow(memory, mount, "mount.mnt_ns")))
		return (struct root){};
	return (struct root){ users_of_mount(object, mount) ?:
				      address_map_text(object->map,
						       "the host's mounts"),
			      { "mnt_namespace.root", "mount" },
			      mount };
}

/*
 * A cgroup, or a controller's state for it, is blamed on the parent, so that siblings
 * add up.
 */
static struct root of_cgroup(const struct object *object)
{
	struct memory *memory = object->memory;
	uint64_t cgroup = memory_follow(memory, object->start,
					"cgroup_subsys_state.cgroup");
	uint64_t controller =
		memory_follow(memory, object->start, "cgroup_subsys_state.ss");
	struct root root = { NULL, { NULL, "cgroup" }, object->start };
	char *path;

	if (!is_cgroup(memory, cgroup))
		return (struct root){};
	if (cgroup != object->start) {
		if (!memory_is_image(memory, controller))
			return (struct root){};
		root.route = (struct route){ "cgroup.subsys",
					     "cgroup_subsys_state" };
	}
	path = paths_of_cgroup(memory, memory_follow(memory, cgroup,
						     "cgroup.self.parent"));
	root.holder = address_map_text(object->map, "the cgroups in %s", path);
	free(path);
	return root;
}

/* A VMA belongs to its mm's process, though it is also in its file's interval tree. */
static struct root of_mapping(const struct object *object)
{
	struct root root = {};

	if (!strcmp(object->cache, "vm_area_struct"))
		root = of_processes(object->processes,
				    memory_follow(object->memory, object->start,
						  "vm_area_struct.vm_mm"),
				    WORD);
	root.route.type = "vm_area_struct";
	root.address = object->start;
	return root.holder ? root : (struct root){};
}

static bool is_unused_namespace(const struct object *object, uint64_t net)
{
	struct location loc = address_map_locate(object->map, net);
	size_t count;

	return loc.kind == LOCATION_OBJECT && loc.start == net &&
	       !strcmp(loc.name, "net_namespace") &&
	       !processes_in(object->processes, net, WORD, &count);
}

/* Its own devices and sockets point to it, so a search beyond it would blame those. */
static struct root of_namespace(const struct object *object)
{
	if (!is_unused_namespace(object, object->start))
		return (struct root){};
	return (struct root){ "the network namespaces that have no process",
			      { NULL, "net" },
			      object->start };
}

/* If @device is a network device, this is its namespace. */
static uint64_t namespace_of(struct memory *memory, uint64_t device)
{
	return memory_follow(
		memory, device - memory_field(memory, "net_device.dev").offset,
		"net_device.nd_net.net");
}

static struct root of_device(const struct object *object)
{
	struct memory *memory = object->memory;
	struct field state = memory_field(memory, "device.p");
	struct field back = memory_field(memory, "device_private.device");
	char name[64];

	for (size_t i = state.offset / WORD; state.size && i < object->count;
	     i++) {
		uint64_t device = object->start + i * WORD - state.offset;

		if (!is_kernel_address(object->words[i]) ||
		    object->words[i] - object->start < object->count * WORD ||
		    address_map_locate(object->map, object->words[i]).start !=
			    object->words[i] ||
		    memory_get(memory, object->words[i], back) != device)
			continue;
		if (is_unused_namespace(object, namespace_of(memory, device)))
			break;
		memory_name(memory,
			    memory_follow(memory, device, "device.kobj.name"),
			    name, sizeof(name));
		return (struct root){
			address_map_text(object->map, "device %s", name),
			{ NULL, "device" },
			device,
			/* A block device has an inode, for its page cache. */
			.is_file = find_inode(object),
			.file_kind = ROOT_OTHER
		};
	}
	return (struct root){};
}

/* A cached page counts as reclaimable. If it is pinned, the page's own stack shows that. */
static struct root of_page_struct(const struct memory *memory,
				  const struct location *loc)
{
	if (pages_kind(&memory->pages,
		       memory_pfn_of_struct(memory, loc->start)) != PAGE_CACHE)
		return (struct root){};
	return (struct root){ "the page cache",
			      { NULL, "page" },
			      loc->start,
			      .is_file = true,
			      .file_kind = ROOT_CACHE };
}

struct root roots_find(struct processes *processes, const struct location *loc)
{
	static struct root (*const finders[])(const struct object *object) = {
		of_mapping, of_file_system, of_mount,
		of_cgroup,  of_namespace,   of_device
	};
	struct root root = of_processes(processes, loc->start, loc->size);
	struct memory *memory = processes->map->memory;
	struct object object = { processes, processes->map, memory, loc->name,
				 loc->start };
	struct copy outer = memory->piece;

	if (loc->kind == LOCATION_PAGE_STRUCT)
		return of_page_struct(memory, loc);
	if (root.holder || loc->kind == LOCATION_AREA)
		return root;
	object.count = MIN(loc->size / WORD, SEARCHED_WORDS);
	memory_read(memory, loc->start, object.words, object.count * WORD);
	memory->piece =
		(struct copy){ loc->start, object.count * WORD, object.words };
	for (size_t i = 0; i < ARRAY_SIZE(finders) && !root.holder; i++)
		root = finders[i](&object);
	memory->piece = outer;
	return root;
}

char *roots_detail(const struct processes *processes, const struct root *root,
		   bool is_only_file)
{
	const struct owned_struct *owned = root->owned;
	struct memory *memory = processes->map->memory;
	const struct process *process;
	uint64_t inode;

	if (!owned)
		return NULL;
	process = &processes->items[owned->process];
	if (owned->is_of_zombie)
		return alloc_printf("%u %s", process->zombies,
				    process->zombies == 1 ? "zombie" :
							    "zombies");
	if (!owned->file || (!is_only_file && owned->is_mapped))
		return NULL;
	if (!is_only_file)
		return root->holder == process->name ?
			       alloc_printf("%u descriptors",
					    process->descriptors) :
			       NULL;
	inode = memory_follow(memory, owned->file, "file.f_inode");
	if (S_ISSOCK(memory_follow(memory, inode, "inode.i_mode")))
		return paths_of_socket(memory,
				       memory_follow(memory, owned->file,
						     "file.private_data"));
	return paths_of_file(memory, inode,
			     memory_follow(memory, owned->file,
					   "file.f_path.dentry"));
}
