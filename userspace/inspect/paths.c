// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Builds paths by following parent pointers from the last component up.
 */
#include "inspect/paths.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"

/* The minor's bits in a kernel dev_t. */
#define MINOR_BITS 20
#define DEPTH_MAX 64
#define NAME_BYTES 256

/* Put the names from @part up to @top before *@path. The top has no name of its own. */
static void prepend(struct memory *memory, char **path, uint64_t part,
		    uint64_t top, const char *name_paths,
		    const char *parent_paths)
{
	char name[NAME_BYTES], *rest;

	for (int depth = 0; depth < DEPTH_MAX && part != top; depth++) {
		uint64_t parent = memory_follow(memory, part, parent_paths);

		if (!parent || parent == part)
			break;
		memory_name(memory, memory_follow(memory, part, name_paths),
			    name, sizeof(name));
		rest = *path;
		*path = alloc_printf("/%s%s", name, rest ?: "");
		free(rest);
		part = parent;
	}
}

static void prepend_dentries(struct memory *memory, char **path,
			     uint64_t dentry, uint64_t top)
{
	prepend(memory, path, dentry, top, "dentry.d_name.name",
		"dentry.d_parent");
}

char *paths_of_cgroup(struct memory *memory, uint64_t cgroup)
{
	char *path = NULL;

	prepend(memory, &path, memory_follow(memory, cgroup, "cgroup.kn"), 0,
		"kernfs_node.name", "kernfs_node.parent|kernfs_node.__parent");
	return path ?: alloc_string("/");
}

char *paths_of_file(struct memory *memory, uint64_t inode, uint64_t dentry)
{
	struct field alias =
		memory_field(memory, "dentry.d_u.d_alias|dentry.d_alias");
	uint64_t super = memory_follow(memory, inode, "inode.i_sb");
	char device[32], name[NAME_BYTES] = "", *path = NULL;

	memory_name(memory,
		    super + memory_field(memory, "super_block.s_id").offset,
		    device, sizeof(device));
	if (!strcmp(device, "bdev")) {
		uint64_t number = memory_follow(memory, inode, "inode.i_rdev");

		return alloc_printf("block device %" PRIu64 ":%" PRIu64,
				    number >> MINOR_BITS,
				    number % (1 << MINOR_BITS));
	}
	dentry = dentry ?:
			  memory_follow(memory, inode, "inode.i_dentry") -
				 alias.offset;
	if (memory_follow(memory, dentry, "dentry.d_inode") == inode) {
		prepend_dentries(memory, &path, dentry, 0);
		/* A memfd or an epoll instance has a name, but is in no directory. */
		memory_name(memory,
			    memory_follow(memory, dentry, "dentry.d_name.name"),
			    name, sizeof(name));
	}
	if (!path && *name)
		path = alloc_string(name);
	if (!path)
		path = alloc_printf("inode %" PRIu64,
				    memory_follow(memory, inode,
						  "inode.i_ino"));
	alloc_append(&path, " on %s", device);
	return path;
}

char *paths_of_socket(struct memory *memory, uint64_t socket)
{
	uint64_t sock = memory_follow(memory, socket, "socket.sk");
	uint64_t protocol =
		memory_follow(memory, sock, "sock.__sk_common.skc_prot");
	char name[32];

	memory_name(memory,
		    protocol + memory_field(memory, "proto.name").offset, name,
		    sizeof(name));
	return alloc_printf("%s socket:[%" PRIu64 "]", name,
			    memory_follow(memory, socket,
					  "socket_alloc.vfs_inode.i_ino"));
}

char *paths_of_mount(struct memory *memory, uint64_t mount)
{
	char *path = NULL;

	for (int depth = 0; depth < DEPTH_MAX; depth++) {
		uint64_t parent =
			memory_follow(memory, mount, "mount.mnt_parent");

		if (!parent || parent == mount)
			break;
		prepend_dentries(
			memory, &path,
			memory_follow(memory, mount, "mount.mnt_mountpoint"),
			memory_follow(memory, parent, "mount.mnt.mnt_root"));
		mount = parent;
	}
	return path ?: alloc_string("/");
}
