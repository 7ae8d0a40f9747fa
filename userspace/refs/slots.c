// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the heads of the allocators' per-CPU lists.
 */
#include "refs/slots.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define PAGEMAP_PFN ((1ULL << 55) - 1)
/* Probe a page in the middle: the last ones may still be held by an LRU batch. */
#define PROBE_PAGES 64
#define PROBED_PAGE 24
#define LIST_STEPS_MAX 1024

static uint64_t top_of_sheaf(struct memory *memory, uint64_t cpu_state,
			     unsigned int skip)
{
	uint64_t sheaf =
		memory_follow(memory, cpu_state, "slub_percpu_sheaves.main");
	uint64_t size = memory_follow(memory, sheaf, "slab_sheaf.size");
	uint32_t offset = memory_field(memory, "slab_sheaf.objects").offset;

	return skip < size ?
		       memory_word(memory,
				   sheaf + offset + (size - skip - 1) * WORD) :
		       0;
}

/* A cache with slub_debug has no per-CPU slabs, and allocates from the first partial slab. */
static uint64_t first_of_partial_slab(struct memory *memory, uint64_t cache)
{
	uint64_t node = memory_word(
		memory,
		cache +
			memory_field(memory,
				     "kmem_cache.per_node|kmem_cache.node")
				.offset +
			memory_field(memory, "kmem_cache_per_node_ptrs.node")
				.offset);
	uint64_t link =
		memory_follow(memory, node, "kmem_cache_node.partial.next");

	if (!memory_is_page_struct(memory, link))
		return 0;
	return memory_follow(
		memory,
		link - memory_field(memory, "slab.slab_list|page.slab_list")
				.offset,
		"slab.freelist|page.freelist");
}

static uint64_t free_neighbour(struct address_map *map, uint64_t object,
			       unsigned int skip)
{
	struct memory *memory = map->memory;
	struct free_slots free_slots;
	uint64_t found = 0;
	struct slab slab;

	if (!slabs_read(&map->slabs, memory_head_pfn(memory, object), &slab))
		return 0;
	free_slots_open(&free_slots, &map->slabs);
	for (uint32_t slot = 0; slot < slab.slots && !found; slot++) {
		uint64_t other = slab_object(&map->slabs, &slab, slot);

		if (other != object && free_slots_has(&free_slots, other) &&
		    !--skip)
			found = other;
	}
	free_slots_close(&free_slots);
	return found;
}

uint64_t slots_next_object(struct slots *slots, uint64_t cache, size_t cpu,
			   unsigned int skip)
{
	struct memory *memory = slots->map->memory;
	uint64_t sheaves =
		memory_follow(memory, cache, "kmem_cache.cpu_sheaves");
	uint64_t percpu = memory_follow(memory, cache, "kmem_cache.cpu_slab");
	uint64_t object = 0;

	if (sheaves)
		object = top_of_sheaf(memory,
				      sheaves + memory->cpu_offsets[cpu], skip);
	if (object)
		return object;
	if (percpu)
		object = memory_follow(memory,
				       percpu + memory->cpu_offsets[cpu],
				       "kmem_cache_cpu.freelist");
	object = object ?: first_of_partial_slab(memory, cache);
	if (!is_kernel_address(object))
		return 0;
	memory_notice_new_slab(memory, object);
	return skip ? free_neighbour(slots->map, object, skip) : object;
}

/* Returns the frame of a page that the reader has just freed, or 0. */
static uint64_t free_a_page(size_t page_size)
{
	size_t size = PROBE_PAGES * page_size;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	off_t at = (off_t)((uintptr_t)pages / page_size + PROBED_PAGE) * WORD;
	uint64_t entry = 0;
	int fd;

	if (pages == MAP_FAILED)
		return 0;
	memset(pages, 1, size);
	fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && pread(fd, &entry, sizeof(entry), at) != sizeof(entry))
		entry = 0;
	if (fd >= 0)
		close(fd);
	munmap(pages, size);
	return entry & PAGEMAP_PFN;
}

/*
 * No symbol leads to the per-CPU free lists. So free a page, and walk from it to its
 * list's head. Returns that as a per-CPU pointer; or 0.
 */
static uint64_t find_page_list(struct memory *memory)
{
	uint32_t offset = memory_field(memory, "page.lru").offset;
	int cpu = sched_getcpu();
	uint64_t link =
		memory_struct_of(memory, free_a_page(memory->page_size)) +
		offset;

	for (int i = 0;
	     i < LIST_STEPS_MAX && memory_is_page_struct(memory, link); i++) {
		if (memory_follow(memory, link - offset, "page._refcount") ||
		    memory_follow(memory, link - offset, "page.private"))
			return 0;
		link = memory_word(memory, link + WORD);
	}
	if (!is_kernel_address(link) || memory_is_page_struct(memory, link) ||
	    cpu != sched_getcpu() || (size_t)cpu >= memory->cpu_count)
		return 0;
	return link - memory->cpu_offsets[cpu];
}

uint64_t slots_next_page(struct slots *slots, bool is_movable, size_t cpu,
			 unsigned int skip)
{
	struct memory *memory = slots->map->memory;
	uint64_t link;

	slots->page_list = slots->page_list ?: find_page_list(memory);
	if (!slots->page_list)
		return 0;
	/* The list of unmovable pages is the one before. */
	link = slots->page_list + memory->cpu_offsets[cpu] -
	       (is_movable ? 0 : memory_field(memory, "list_head").size);
	for (unsigned int i = 0; i < MAX(skip, 1); i++) {
		if (!memory->ops->read(memory, link + (skip ? WORD : 0), &link,
				       sizeof(link)) ||
		    !memory_is_page_struct(memory, link))
			return 0;
	}
	return link - memory_field(memory, "page.lru").offset;
}
