// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds what a process holds through its descriptors. The text of each link says
 * what it is, so that no file system is asked about an ordinary file.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/kcmp.h>
#include <linux/magic.h>
#include <search.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/syscalls.h"
#include "host/caches.h"
#include "host/claims.h"
#include "host/sysfile.h"

#ifndef DMA_BUF_MAGIC
#define DMA_BUF_MAGIC 0x444d4142
#endif

#define DELETED " (deleted)"
#define MINCORE_PAGES 65536
/* A pipe has 40 bytes for each page that it can take, which kmalloc() rounds up. */
#define PIPE_SLOT_BYTES 64
#define IDR_SLOT_BYTES 8

struct descriptor {
	pid_t pid;
	int fd;
};

bool descriptors_may_be_memory(const char *target)
{
	size_t length = strlen(target);

	return sysfile_begins(target, "/dmabuf:") ||
	       (length > strlen(DELETED) &&
		!strcmp(target + length - strlen(DELETED), DELETED));
}

enum holding_kind descriptors_shmem_kind(const char *target)
{
	if (sysfile_begins(target, "/memfd:"))
		return HOLDING_MEMFDS;
	return sysfile_begins(target, "/dev/zero ") ? HOLDING_SHARED_MAPPINGS :
						      HOLDING_DELETED_FILES;
}

/*
 * The process may reuse a descriptor at any time, and to open a device can have
 * effects. So a file is first taken with O_PATH and checked, and then opened here.
 */
static int reopen(int path_fd, int flags)
{
	return open(sysfile_path("/proc/self/fd/%d", path_fd).text,
		    flags | O_NONBLOCK | O_CLOEXEC);
}

/*
 * Opening a file breaks any lease on it, and the signal for that may kill the lease's
 * holder.
 */
static bool is_leased(struct claims *claims, uint64_t inode)
{
	struct sysfile locks = {};
	uint64_t leased;

	if (!claims->knows_leases)
		locks = sysfile_open("/proc/locks");
	claims->knows_leases = true;
	while (sysfile_next(&locks)) {
		if ((strstr(locks.line, " LEASE ") ||
		     strstr(locks.line, " DELEG ")) &&
		    sscanf(locks.line, "%*[^:]:%*[^:]:%*x:%" SCNu64, &leased) ==
			    1)
			map_set(&claims->leases, leased, 0);
	}
	return map_get(&claims->leases, inode) != MAP_NONE;
}

static int64_t cached_bytes(int path_fd, uint64_t size)
{
	static unsigned char is_cached[MINCORE_PAGES];
	uint64_t page = sysconf(_SC_PAGESIZE), pages = 0;
	int fd = reopen(path_fd, O_RDONLY);

	for (uint64_t at = 0; fd >= 0 && at < size;
	     at += MINCORE_PAGES * page) {
		size_t length = MIN(size - at, MINCORE_PAGES * page);
		void *map = mmap(NULL, length, PROT_NONE,
				 MAP_SHARED | MAP_NORESERVE, fd, (off_t)at);

		if (map == MAP_FAILED)
			break;
		if (!mincore(map, length, is_cached)) {
			for (size_t i = 0; i < howmany(length, page); i++)
				pages += is_cached[i] & 1;
		}
		munmap(map, length);
	}
	close(fd);
	return (int64_t)(pages * page);
}

static void measure_file(struct claims *claims, int fd,
			 const struct statx *file, const char *target)
{
	dev_t device = makedev(file->stx_dev_major, file->stx_dev_minor);
	struct claim claim = {
		.key = claims_key(KEY_INODE, device, file->stx_ino),
		.bytes = (int64_t)file->stx_blocks * S_BLKSIZE,
		.kind = HOLDING_DELETED_CACHE,
		.count = 1,
		.name = target,
	};
	struct statfs system;

	if (!claims_is_new(claims, claim.kind, claim.key) ||
	    fstatfs(fd, &system))
		return;
	if (system.f_type == DMA_BUF_MAGIC) {
		claim.kind = HOLDING_DMA_BUFS;
	} else if (file->stx_nlink || !S_ISREG(file->stx_mode) ||
		   system.f_type == HUGETLBFS_MAGIC) {
		return;
	} else if (system.f_type == TMPFS_MAGIC) {
		claim.kind = descriptors_shmem_kind(target);
		claim.within = claims_key(KEY_TMPFS, device, 0);
	} else if (claims->depth == CLAIMS_THOROUGH &&
		   !is_leased(claims, file->stx_ino)) {
		claim.bytes = cached_bytes(fd, file->stx_size);
	} else {
		claim.bytes = 0;
	}
	claims_send(claims, CLAIM_HELD, &claim);
}

bool descriptors_claim_file(struct claims *claims, const char *link,
			    const char *target)
{
	int fd = open(link, O_PATH | O_CLOEXEC);
	struct statx file;

	if (fd < 0)
		return false;
	if (!statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		   STATX_BASIC_STATS, &file) &&
	    (!file.stx_nlink || sysfile_begins(target, "/dmabuf:")))
		measure_file(claims, fd, &file, target);
	close(fd);
	return true;
}

/*
 * Open the same end of the pipe as the process has, which the link's mode tells. Opening
 * the other end could wake the process.
 */
static int64_t pipe_bytes(const char *link, uint64_t inode)
{
	int path_fd = open(link, O_PATH | O_CLOEXEC), fd = -1, queued = 0;
	int64_t page = sysconf(_SC_PAGESIZE), slots;
	struct stat end;
	struct statx file;

	if (!statx(path_fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		   STATX_TYPE | STATX_INO, &file) &&
	    S_ISFIFO(file.stx_mode) && file.stx_ino == inode &&
	    !lstat(link, &end) && end.st_mode & 0600)
		fd = reopen(path_fd, end.st_mode & 0400 ? O_RDONLY : O_WRONLY);
	close(path_fd);
	if (fd < 0)
		return 0;
	ioctl(fd, FIONREAD, &queued);
	slots = fcntl(fd, F_GETPIPE_SZ) / page;
	close(fd);
	return roundup(queued, page) + slots * PIPE_SLOT_BYTES +
	       caches_object_bytes("filp filp dentry inode_cache kmalloc-192");
}

static void claim_pipe(struct claims *claims, const char *link, uint64_t inode)
{
	uint64_t key = claims_key(KEY_PIPE, inode, 0);

	if (claims_is_new(claims, HOLDING_PIPES, key))
		claims_add(claims, CLAIM_HELD, .kind = HOLDING_PIPES,
			   .key = key, .count = 1,
			   .bytes = claims->depth == CLAIMS_THOROUGH ?
					    pipe_bytes(link, inode) :
					    0);
}

/*
 * Claim the socket's structures. Its protocol names their slab cache. sockets_claim()
 * adds the buffers later.
 */
static void claim_socket(struct claims *claims, const char *link,
			 uint64_t inode)
{
	uint64_t key = claims_key(KEY_SOCKET, inode, 0);
	char protocol[64] = "";

	if (!claims_is_new(claims, HOLDING_SOCKETS, key))
		return;
	getxattr(link, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	claims_add(claims, CLAIM_HELD, .kind = HOLDING_SOCKETS, .key = key,
		   .count = 1,
		   .bytes =
			   caches_object_bytes("filp dentry sock_inode_cache") +
			   caches_object_bytes(protocol));
}

/* 0 if both are one open file, 1 or 2 for their order, and -1 if it cannot be told. */
static long kcmp_files(const struct descriptor *a, const struct descriptor *b)
{
	return syscall(SYS_kcmp, a->pid, b->pid, KCMP_FILE, a->fd, b->fd);
}

static int compare_files(const void *a, const void *b)
{
	long order = kcmp_files(a, b);

	return order == 1 ? -1 : order != 0;
}

/*
 * The fdinfo of an open file, or an empty one if it has been read already. These files
 * may all have one inode, so only kcmp() tells whether two are the same.
 */
static struct sysfile open_info_once(struct claims *claims,
				     const struct descriptor *file,
				     uint64_t *key)
{
	struct descriptor *copy = alloc_zeroed(1, sizeof(*copy)), **first;

	*copy = *file;
	first = alloc_check(tsearch(copy, &claims->files, compare_files));
	*key = claims_key(KEY_FILE, (*first)->pid, (*first)->fd);
	if (*first == copy)
		return sysfile_open("/proc/%d/fdinfo/%d", file->pid, file->fd);
	free(copy);
	return (struct sysfile){};
}

static void claim_entries(struct claims *claims, const struct descriptor *file,
			  enum holding_kind kind, const char *start,
			  int64_t bytes_each)
{
	struct claim claim = { .kind = kind };
	struct sysfile info = open_info_once(claims, file, &claim.key);

	while (sysfile_next(&info))
		claim.count += sysfile_begins(info.line, start);
	claim.bytes = claim.count * bytes_each;
	claims_send(claims, CLAIM_HELD, &claim);
}

/* Newer kernels leave a privileged process's registered buffers out of VmPin. */
static void claim_io_buffers(struct claims *claims,
			     const struct descriptor *file)
{
	struct claim claim = { .kind = HOLDING_PINNED };
	struct sysfile info = open_info_once(claims, file, &claim.key);
	uint64_t bytes;

	while (sysfile_next(&info)) {
		if (sscanf(info.line, "%*u: 0x%*x/%" SCNu64, &bytes) == 1)
			claim.count += howmany(bytes, sysconf(_SC_PAGESIZE));
	}
	claims_send(claims, CLAIM_HELD, &claim);
}

void descriptors_claim_bpf_map(struct claims *claims, pid_t pid, int fd,
			       const char *name)
{
	struct sysfile info = sysfile_open("/proc/%d/fdinfo/%d", pid, fd);
	int64_t bytes = 0, id = 0;
	char by_id[32];

	while (sysfile_next(&info)) {
		sysfile_take(info.line, "memlock:", &bytes);
		sysfile_take(info.line, "map_id:", &id);
	}
	snprintf(by_id, sizeof(by_id), "id %u", (unsigned int)id);
	if (id)
		claims_add(claims, CLAIM_HELD, .kind = HOLDING_BPF_MAPS,
			   .key = claims_key(KEY_BPF_MAP, id, 0), .count = 1,
			   .bytes = bytes, .name = name ?: by_id);
}

/* Returns whether what it has claimed includes the struct file. */
static bool claim_target(struct claims *claims, const struct descriptor *file,
			 const char *target)
{
	const char *bracket = *target == '/' ? NULL : strstr(target, ":[");
	uint64_t inode = bracket ? strtoull(bracket + 2, NULL, 10) : 0;
	char link[48];

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", file->pid, file->fd);
	if (sysfile_begins(target, "socket:")) {
		claim_socket(claims, link, inode);
		return true;
	}
	if (sysfile_begins(target, "pipe:")) {
		claim_pipe(claims, link, inode);
		return true;
	}
	if (inode)
		claims_add(claims, CLAIM_HELD, .kind = HOLDING_NAMESPACES,
			   .key = claims_key(KEY_NAMESPACE, inode, 0),
			   .count = 1);
	else if (!strcmp(target, "anon_inode:[eventpoll]"))
		claim_entries(
			claims, file, HOLDING_EPOLL, "tfd:",
			caches_object_bytes("eventpoll_epi eventpoll_pwq"));
	else if (!strcmp(target, "anon_inode:inotify"))
		claim_entries(claims, file, HOLDING_INOTIFY, "inotify ",
			      caches_object_bytes("inotify_inode_mark") +
				      IDR_SLOT_BYTES);
	else if (!strcmp(target, "anon_inode:[io_uring]"))
		claim_io_buffers(claims, file);
	else if (!strcmp(target, "anon_inode:bpf-map"))
		descriptors_claim_bpf_map(claims, file->pid, file->fd, NULL);
	else if (descriptors_may_be_memory(target))
		descriptors_claim_file(claims, link, target);
	return false;
}

/*
 * Whether the open file is inherited or a dup(). Comparing it with all others would be
 * slow, so try only the parent's descriptor and the previous one.
 */
static bool is_copy(const struct claims *claims, const struct descriptor *file)
{
	struct descriptor inherited = { claims->visit->parent_pid, file->fd };
	struct descriptor previous = { file->pid, file->fd - 1 };

	return !kcmp_files(file, &inherited) || !kcmp_files(file, &previous);
}

int descriptors_claim(struct claims *claims)
{
	struct descriptor file = { claims->visit->pid };
	struct claim all = { .kind = HOLDING_DESCRIPTORS };
	int64_t file_bytes = caches_object_bytes("filp lsm_file_cache");
	const struct dirent *entry;
	char target[PATH_MAX];
	DIR *folder;

	snprintf(target, sizeof(target), "/proc/%d/fd", file.pid);
	folder = opendir(target);
	if (!folder)
		return errno;
	while ((entry = readdir(folder))) {
		ssize_t length = readlinkat(dirfd(folder), entry->d_name,
					    target, sizeof(target) - 1);

		if (length < 0)
			continue;
		target[length] = '\0';
		file.fd = (int)strtol(entry->d_name, NULL, 10);
		all.count++;
		if (!claim_target(claims, &file, target) &&
		    claims->depth != CLAIMS_QUICK && !is_copy(claims, &file))
			all.bytes += file_bytes;
	}
	closedir(folder);
	claims_send(claims, CLAIM_HELD, &all);
	return 0;
}
