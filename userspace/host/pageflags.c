// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the kind of every page from /proc/kpageflags.
 */
#include "host/pageflags.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/ram.h"

#define PATH "/proc/kpageflags"
#define FLAG(name) (1ULL << KPF_##name)

/* The kernel keeps this one out of its headers for programs. */
#define KPF_RESERVED 32

/* The usual size of the largest free blocks. */
#define BLOCK_ORDER 10
#define BLOCK_PAGES (1 << BLOCK_ORDER)

static enum page_kind kind_of(uint64_t flags)
{
	/* A user's page is on no list for its first moments, and as it migrates. */
	const uint64_t of_users = FLAG(LRU) | FLAG(UPTODATE) | FLAG(SWAPBACKED);

	if (flags & FLAG(NOPAGE))
		return PAGE_ABSENT;
	if (flags & FLAG(HWPOISON))
		return PAGE_POISONED;
	if (flags & FLAG(BUDDY))
		return PAGE_FREE;
	if (flags & FLAG(SLAB))
		return PAGE_SLAB;
	if (flags & FLAG(OFFLINE))
		return PAGE_OFFLINE;
	if (flags & FLAG(HUGE))
		return PAGE_HUGETLB;
	if (flags & FLAG(PGTABLE))
		return PAGE_TABLE;
	if (flags & FLAG(RESERVED))
		return PAGE_RESERVED;
	if (!(flags & of_users))
		return PAGE_OTHER;
	if (flags & FLAG(ANON))
		return PAGE_ANONYMOUS;
	return flags & FLAG(SWAPBACKED) ? PAGE_SHMEM : PAGE_CACHE;
}

/* Older kernels give a tail none of its head's flags. Returns whether any is in use. */
static bool sort_chunk(struct pages *pages, const uint64_t *flags, size_t count,
		       uint8_t *kinds, enum page_kind *last)
{
	uint64_t idle = pages->counts[PAGE_FREE] + pages->counts[PAGE_ABSENT];

	for (size_t i = 0; i < count; i++) {
		bool is_tail = flags[i] & FLAG(COMPOUND_TAIL);

		if (flags[i] == FLAG(BUDDY))
			*last = PAGE_FREE;
		else if (!is_tail)
			*last = kind_of(flags[i]);
		kinds[i] = *last | (is_tail ? PAGE_TAIL : 0);
		pages->counts[*last]++;
	}
	return pages->counts[PAGE_FREE] + pages->counts[PAGE_ABSENT] - idle !=
	       count;
}

static int refuse(void)
{
	if (errno == ENOENT)
		return log_error(
			"this kernel has no " PATH
			" (CONFIG_PROC_PAGE_MONITOR); memalloc doctor still works");
	if (geteuid())
		return log_error(
			"a census needs root; run the same command with sudo");
	return log_error("cannot read " PATH ": %m");
}

/*
 * Free pages are the slowest to read from kpageflags. So if the first struct page shows
 * a whole free block, read only that page's flags.
 */
static ssize_t read_block(struct memory *memory, int fd, uint64_t pfn,
			  uint64_t *flags)
{
	off_t place = (off_t)(pfn * sizeof(*flags));
	uint64_t order = 0;

	if (memory->page_structs)
		memory->ops->read(
			memory,
			memory_struct_of(memory, pfn) +
				memory_field(memory, "page.private").offset,
			&order, sizeof(order));
	if (order != BLOCK_ORDER ||
	    pread(fd, flags, sizeof(*flags), place) != sizeof(*flags) ||
	    kind_of(*flags) != PAGE_FREE)
		return pread(fd, flags, BLOCK_PAGES * sizeof(*flags), place);
	for (size_t i = 0; i < BLOCK_PAGES; i++)
		flags[i] = FLAG(BUDDY);
	return BLOCK_PAGES * sizeof(*flags);
}

static ssize_t read_chunk(struct memory *memory, int fd, uint64_t pfn,
			  uint64_t *flags)
{
	ssize_t sum = 0;

	for (size_t i = 0; i < PAGES_CHUNK; i += BLOCK_PAGES) {
		ssize_t bytes = read_block(memory, fd, pfn + i, flags + i);

		if (bytes < 0)
			return bytes;
		sum += bytes;
		/* Some kernels give holes without end to a read that starts past the last page. */
		if (bytes < (ssize_t)(BLOCK_PAGES * sizeof(*flags)))
			break;
	}
	return sum;
}

/* Newer kernels give a hole or an offline page no flag, just like a driver's page. */
static void mark_absent(const struct memory *memory, struct ram *ram,
			uint64_t pfn, uint64_t *flags, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!flags[i] &&
		    !ram_may_have(ram, (pfn + i) * memory->page_size))
			flags[i] = FLAG(NOPAGE);
	}
}

int pageflags_read(struct memory *memory, bool keep)
{
	uint64_t *flags = alloc_zeroed(PAGES_CHUNK, sizeof(*flags));
	double ram_pages = (double)sysconf(_SC_PHYS_PAGES);
	int fd = open(PATH, O_RDONLY | O_CLOEXEC);
	struct pages *pages = &memory->pages;
	enum page_kind last = PAGE_ABSENT;
	ssize_t bytes = fd < 0 ? -1 : 0;
	uint64_t done = 0;
	struct ram ram;

	ram_open(&ram);
	while (fd >= 0 &&
	       memory_goes_on(memory, "Counting pages",
			      (double)(done - pages->counts[PAGE_ABSENT]) /
				      ram_pages) &&
	       (bytes = read_chunk(memory, fd, done, flags)) > 0) {
		size_t count = bytes / sizeof(*flags);
		uint8_t kinds[PAGES_CHUNK] = {};
		bool is_used;

		mark_absent(memory, &ram, done, flags, count);
		is_used = sort_chunk(pages, flags, count, kinds, &last);
		done += count;
		if (keep)
			*ARRAY_APPEND(pages->chunks, pages->chunk_count) =
				is_used ? memcpy(alloc_zeroed(1, sizeof(kinds)),
						 kinds, sizeof(kinds)) :
					  NULL;
	}
	if (bytes < 0)
		refuse();
	if (fd >= 0)
		close(fd);
	ram_close(&ram);
	free(flags);
	return bytes < 0 ? -1 : 0;
}

void pageflags_read_kinds(struct memory *memory, uint64_t pfn, uint8_t *kinds)
{
	int fd = open(PATH, O_RDONLY | O_CLOEXEC);
	enum page_kind last = PAGE_ABSENT;
	uint64_t flags[MEMORY_SLAB_PAGES];

	if (fd < 0)
		return;
	if (pread(fd, flags, sizeof(flags), (off_t)(pfn * sizeof(*flags))) ==
	    sizeof(flags))
		sort_chunk(&(struct pages){}, flags, MEMORY_SLAB_PAGES, kinds,
			   &last);
	close(fd);
}
