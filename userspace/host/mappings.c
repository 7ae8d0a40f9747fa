// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds what a process holds through its address space.
 */
#include <errno.h>
#include <inttypes.h>
#include <linux/kcmp.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/syscalls.h"
#include "base/units.h"
#include "host/caches.h"
#include "host/claims.h"
#include "host/sysfile.h"

/*
 * The mmap() offset of an io_uring's completion queue, which shares the submission
 * queue's pages.
 */
#define CQ_RING_OFFSET 0x8000000
/* Rings up to this size are one block of the page allocator. */
#define RING_BLOCK_MAX (4 * MIB)

struct mapping {
	uint64_t start, end, offset, inode;
	unsigned int major, minor;
	/* From smaps. */
	int64_t rss, pss, private_clean, private_dirty, anonymous;
	char path[PATH_MAX];
};

static void claim_io_uring(struct claims *claims, const struct mapping *map)
{
	uint64_t bytes = map->end - map->start;

	if (map->offset == CQ_RING_OFFSET)
		return;
	if (bytes <= RING_BLOCK_MAX)
		bytes = 1ULL << (64 - __builtin_clzll(bytes - 1));
	claims_add(claims, CLAIM_HELD, .kind = HOLDING_IO_URING,
		   .key = claims_key(KEY_RING, map->inode, map->start),
		   .bytes = (int64_t)bytes, .count = !map->offset);
}

static void claim_file(struct claims *claims, const struct mapping *map)
{
	enum holding_kind kind = descriptors_shmem_kind(map->path);
	char link[96];

	snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
		 claims->visit->pid, map->start, map->end);
	if (descriptors_claim_file(claims, link, map->path))
		return;
	/*
	 * Only root may follow that link. Otherwise count the mapped pages, as a lower
	 * bound.
	 */
	claims_add(claims, CLAIM_HELD, .kind = kind, .name = map->path,
		   .key = claims_key(KEY_INODE, makedev(map->major, map->minor),
				     map->inode),
		   .bytes = kind == HOLDING_DELETED_FILES ?
				    0 :
				    map->rss - map->anonymous,
		   .count = kind != HOLDING_DELETED_FILES);
}

static void claim_mapping(struct claims *claims, const struct mapping *map)
{
	/* The inode of a segment is its id. */
	if (sysfile_begins(map->path, "/SYSV") &&
	    descriptors_may_be_memory(map->path))
		claims_add(claims, CLAIM_HELD, .kind = HOLDING_SYSV, .count = 1,
			   .key = claims_key(KEY_SEGMENT,
					     claims->visit->namespace,
					     map->inode));
	else if (sysfile_begins(map->path, "anon_inode:[io_uring]"))
		claim_io_uring(claims, map);
	else if (sysfile_begins(map->path, "socket:"))
		claims_add(claims, CLAIM_HELD, .kind = HOLDING_SOCKETS,
			   .key = claims_key(KEY_RING, map->inode, map->start),
			   .bytes = map->rss, .name = map->path);
	else if (descriptors_may_be_memory(map->path))
		claim_file(claims, map);
}

static void parse_heading(struct mapping *map, const char *line)
{
	int path = 0;

	memset(map, 0, offsetof(struct mapping, path) + 1);
	/* Most mappings are anonymous or of plain files, and sscanf() is slow. */
	if (!strstr(line, " (deleted)") && !strstr(line, ":[") &&
	    !strstr(line, "/dmabuf"))
		return;
	if (sscanf(line,
		   "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64
		   " %n",
		   &map->start, &map->end, &map->offset, &map->major,
		   &map->minor, &map->inode, &path) == 6)
		snprintf(map->path, sizeof(map->path), "%s", line + path);
}

/* Returns true at the next mapping's heading, and false at the end. */
static bool parse_sizes(struct mapping *map, struct sysfile *file)
{
	while (sysfile_next(file)) {
		if (*file->line < 'A' || *file->line > 'Z')
			return true;
		sysfile_take(file->line, "Rss:", &map->rss);
		sysfile_take(file->line, "Pss:", &map->pss);
		sysfile_take(file->line, "Private_Clean:", &map->private_clean);
		sysfile_take(file->line, "Private_Dirty:", &map->private_dirty);
		sysfile_take(file->line, "Anonymous:", &map->anonymous);
	}
	return false;
}

int mappings_claim(struct claims *claims)
{
	const struct visit *visit = claims->visit;
	struct sysfile file =
		sysfile_open("/proc/%d/%s", visit->pid,
			     visit->walks_pages ? "smaps" : "maps");
	int64_t alone = 0, share = 0;
	struct mapping map;
	uint32_t count = 0;

	if (!file.file)
		return errno;
	for (bool more = sysfile_next(&file); more; count++) {
		parse_heading(&map, file.line);
		more = parse_sizes(&map, &file);
		claim_mapping(claims, &map);
		alone += MIN(map.anonymous,
			     map.private_clean + map.private_dirty);
		share += MIN(map.anonymous, map.pss);
	}
	/* Between vfork() and exec(), the address space is the parent's. */
	if (!syscall(SYS_kcmp, visit->pid, visit->parent_pid, KCMP_VM, 0, 0)) {
		claims_add(claims, CLAIM_HELD, .kind = HOLDING_ANONYMOUS);
		return 0;
	}
	claims_add(claims, CLAIM_HELD, .kind = HOLDING_MAPPINGS, .count = count,
		   .bytes = count * caches_object_bytes("vm_area_struct"));
	claims_add(claims, CLAIM_HELD, .kind = HOLDING_ANONYMOUS,
		   .bytes = alone);
	/*
	 * Pages still shared after a fork(). Each process claims its share (Pss) for its
	 * cgroup.
	 */
	if (share > alone && claims->depth == CLAIMS_THOROUGH)
		claims_add(claims, CLAIM_FOR_CGROUP, .kind = HOLDING_ANONYMOUS,
			   .bytes = share - alone);
	return 0;
}
