// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds what lasts as long as a mount or IPC namespace does.
 */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/syscalls.h"
#include "host/caches.h"
#include "host/claims.h"
#include "host/sysfile.h"

struct mount {
	dev_t device;
	/* Its path through /proc/PID/root; and the end of that, which is its mount point. */
	char *path;
	const char *mount_point;
};

/* The kernel writes a space, a newline and the like as \ooo. */
static void unescape(char *text)
{
	char *to = text;

	for (; *text; text++, to++) {
		if (*text == '\\' && sscanf(text + 1, "%3hho", to) == 1)
			text += 3;
		else
			*to = *text;
	}
	*to = '\0';
}

/* Returns an O_PATH descriptor; or -1, as when another mount covers this one. */
static int open_mount(const struct mount *mount)
{
	int fd = open(mount->path, O_PATH | O_CLOEXEC);
	struct statx root;

	if (!statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &root) &&
	    makedev(root.stx_dev_major, root.stx_dev_minor) == mount->device)
		return fd;
	close(fd);
	return -1;
}

static void claim_tmpfs(struct claims *claims, const struct mount *mount)
{
	uint64_t key = claims_key(KEY_TMPFS, mount->device, 0);
	int fd = map_get(&claims->seen, key) == MAP_NONE ? open_mount(mount) :
							   -1;
	struct statfs usage = {};
	uint32_t inodes;

	if (fd >= 0) {
		if (!fstatfs(fd, &usage))
			map_set(&claims->seen, key, 0);
		close(fd);
	}
	inodes = usage.f_files - usage.f_ffree;
	claims_add(claims, CLAIM_HELD, .kind = HOLDING_TMPFS, .key = key,
		   .bytes = (int64_t)(usage.f_blocks - usage.f_bfree) *
			    usage.f_bsize,
		   .name = mount->mount_point);
	claims_add(claims, CLAIM_HELD, .kind = HOLDING_TMPFS_INODES,
		   .key = claims_key(KEY_TMPFS_INODES, mount->device, 0),
		   .bytes = inodes *
			    caches_object_bytes("shmem_inode_cache dentry"),
		   .count = inodes, .name = mount->mount_point);
}

/* A pinned map outlives the processes that have it open. */
static void claim_pinned_maps(struct claims *claims, const struct mount *mount)
{
	int root = open_mount(mount);
	const FTSENT *entry;
	FTS *tree;

	if (root < 0)
		return;
	close(root);
	tree = fts_open((char *[]){ mount->path, NULL },
			FTS_PHYSICAL | FTS_XDEV | FTS_NOCHDIR, NULL);
	while (tree && (entry = fts_read(tree))) {
		union bpf_attr request;
		int fd;

		if (entry->fts_info != FTS_F)
			continue;
		memset(&request, 0, sizeof(request));
		request.pathname = (uintptr_t)entry->fts_path;
		request.file_flags = BPF_F_RDONLY;
		fd = (int)syscall(SYS_bpf, BPF_OBJ_GET, &request,
				  sizeof(request));
		descriptors_claim_bpf_map(
			claims, getpid(), fd,
			entry->fts_path + (mount->mount_point - mount->path));
		close(fd);
	}
	if (tree)
		fts_close(tree);
}

/* A line is: id, parent, device, root, place, options, "-", type and so on. */
static void claim_mount(struct claims *claims, char *line)
{
	const char *type = strstr(line, " - ");
	unsigned int major, minor;
	int root, mount_point, end = 0;
	struct mount mount;
	uint64_t inode;

	if (!type ||
	    sscanf(line, "%*u %*u %u:%u %n%*s %n%*s%n", &major, &minor, &root,
		   &mount_point, &end) != 2 ||
	    !end)
		return;
	line[end] = '\0';
	unescape(line + mount_point);
	mount.device = makedev(major, minor);
	mount.path = alloc_printf("/proc/%d/root%s", claims->visit->pid,
				  line + mount_point);
	mount.mount_point =
		mount.path + strlen(mount.path) - strlen(line + mount_point);
	if (sysfile_begins(type, " - tmpfs ") ||
	    sysfile_begins(type, " - devtmpfs "))
		claim_tmpfs(claims, &mount);
	else if (sysfile_begins(type, " - bpf "))
		claim_pinned_maps(claims, &mount);
	else if (sysfile_begins(type, " - nsfs ") &&
		 sscanf(line + root, "%*[^[][%" SCNu64, &inode) == 1)
		claims_add(claims, CLAIM_HELD, .kind = HOLDING_NAMESPACES,
			   .key = claims_key(KEY_NAMESPACE, inode, 0),
			   .count = 1);
	free(mount.path);
}

/* A mount comes with its source's name, two counters on each CPU, and perhaps a cover. */
static int64_t mount_bytes(const struct claims *claims)
{
	return caches_object_bytes("mnt_cache kmalloc-8") +
	       (int64_t)(2 * sizeof(int) * sysfile_possible_cpus()) +
	       (claims->mounts_have_cover ? caches_object_bytes("kmalloc-64") :
					    0);
}

int namespaces_claim_mounts(struct claims *claims)
{
	struct sysfile file =
		sysfile_open("/proc/%d/mountinfo", claims->visit->pid);
	uint32_t count = 0;

	if (!file.file)
		return errno;
	for (; sysfile_next(&file); count++)
		claim_mount(claims, file.line);
	claims_add(claims, CLAIM_HELD, .kind = HOLDING_MOUNTS, .count = count,
		   .bytes = count * mount_bytes(claims));
	return 0;
}

/* A segment that has been removed lasts only while it is attached. */
int namespaces_claim_segments(struct claims *claims)
{
	int error = claims_enter(claims, "ipc");
	struct sysfile file = {};
	unsigned int id, mode;
	char name[32];
	int64_t rss;

	if (!error)
		file = sysfile_open("/proc/sysvipc/shm");
	while (sysfile_next(&file)) {
		if (sscanf(file.line,
			   "%*s %u %o %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNd64,
			   &id, &mode, &rss) != 3)
			continue;
		snprintf(name, sizeof(name), "shmid %u", id);
		claims_add(claims, mode & SHM_DEST ? CLAIM_PART : CLAIM_HELD,
			   .kind = HOLDING_SYSV, .bytes = rss, .count = 1,
			   .key = claims_key(KEY_SEGMENT,
					     claims->visit->namespace, id),
			   .name = name);
	}
	return error;
}
