// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads kernel memory and the members of kernel structures. It refuses addresses that
 * are not known to hold kernel data.
 */
#include "inspect/memory.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/sorted.h"

__thread unsigned int memory_thread;

const struct area *area_at(const struct area *areas, size_t count,
			   uint64_t address)
{
	const struct area *area = SORTED_FLOOR(areas, count, address);

	return area && address - area->start < area->size ? area : NULL;
}

/* Some kernels would fault on a mapping of a device's memory, so only known ones are read. */
static bool may_read(const struct memory *memory, uint64_t address)
{
	if (memory_is_direct(memory, address))
		return memory_kind_at(memory, address) >= PAGE_SLAB;
	return memory_is_page_struct(memory, address) ||
	       memory_is_image(memory, address) ||
	       memory_area_at(memory, address);
}

bool memory_read(struct memory *memory, uint64_t address, void *buffer,
		 size_t size)
{
	uint64_t offset = address - memory->piece.start;

	if (offset < memory->piece.size &&
	    size <= memory->piece.size - offset) {
		memcpy(buffer, (const char *)memory->piece.bytes + offset,
		       size);
		return true;
	}
	if (may_read(memory, address) &&
	    memory->ops->read(memory, address, buffer, size))
		return true;
	memset(buffer, 0, size);
	return false;
}

uint64_t memory_word(struct memory *memory, uint64_t address)
{
	uint64_t word;

	memory_read(memory, address, &word, sizeof(word));
	return word;
}

void memory_reclassify_slabs(struct memory *memory, uint64_t pfn)
{
	uint8_t kinds[MEMORY_SLAB_PAGES] = {};

	pfn -= pfn % MEMORY_SLAB_PAGES;
	memory->ops->read_kinds(memory, pfn, kinds);
	for (int i = 0; i < MEMORY_SLAB_PAGES; i++) {
		if ((kinds[i] & ~PAGE_TAIL) == PAGE_SLAB)
			pages_set(&memory->pages, pfn + i, kinds[i]);
	}
}

/* Any page but a reserved one may have been freed since, and become a slab. */
void memory_notice_new_slab(struct memory *memory, uint64_t address)
{
	uint64_t pfn = memory_pfn_at(memory, address);
	enum page_kind kind = pages_kind(&memory->pages, pfn);

	if (pfn < pages_end(&memory->pages) && kind != PAGE_SLAB &&
	    kind != PAGE_RESERVED)
		memory_reclassify_slabs(memory, pfn);
}

struct field memory_field(struct memory *memory, const char *paths)
{
	char *copy = alloc_check(strndup(paths, strcspn(paths, " ")));
	char *rest = copy;
	struct field field = {};

	while (rest && !field.size)
		field = memory->ops->field(memory, strsep(&rest, "|"));
	free(copy);
	return field;
}

/* Both architectures are little-endian. */
static uint64_t decode(const uint8_t *bytes, struct field field)
{
	uint64_t value = 0;

	if (field.size >= sizeof(value))
		memcpy(&value, bytes, sizeof(value));
	for (uint32_t i = 0; field.size < sizeof(value) && i < field.size; i++)
		value |= (uint64_t)bytes[i] << CHAR_BIT * i;
	return field.bits ? value >> field.shift & ((1ULL << field.bits) - 1) :
			    value;
}

uint64_t field_value(const void *copy, struct field field)
{
	return decode((const uint8_t *)copy + field.offset, field);
}

uint64_t memory_get(struct memory *memory, uint64_t base, struct field field)
{
	uint8_t bytes[WORD] = {};

	if (field.size)
		memory_read(memory, base + field.offset, bytes,
			    MIN(field.size, sizeof(bytes)));
	return decode(bytes, field);
}

uint64_t memory_follow(struct memory *memory, uint64_t base, const char *paths)
{
	uint64_t value = memory_get(memory, base, memory_field(memory, paths));
	const char *next = strstr(paths, " > ");

	return next ? memory_follow(memory, value, next + strlen(" > ")) :
		      value;
}

char *memory_name(struct memory *memory, uint64_t address, char *name,
		  size_t size)
{
	memory_read(memory, address, name, size);
	name[size - 1] = '\0';
	return name;
}

bool memory_goes_on(struct memory *memory, const char *what, double done)
{
	memory->was_interrupted = memory->was_interrupted ||
				  !memory->ops->goes_on(memory, what, done);
	return !memory->was_interrupted;
}

const void *memory_page_struct(struct memory *memory, struct page_batch *batch,
			       uint64_t pfn)
{
	uint64_t first = pfn - pfn % PAGE_BATCH;

	if (first != batch->first) {
		if (!memory_goes_on(memory, "Reading struct pages",
				    (double)pfn /
					    (double)pages_end(&memory->pages)))
			return NULL;
		batch->first = first;
		memory_read(memory, memory_struct_of(memory, first),
			    batch->bytes,
			    PAGE_BATCH * memory->page_struct_size);
	}
	return batch->bytes + (pfn - first) * memory->page_struct_size;
}

void memory_visit_pages(struct memory *memory, unsigned int kinds,
			page_visitor *visit, void *context)
{
	const struct pages *pages = &memory->pages;
	struct page_batch batch = { UINT64_MAX };

	for (uint64_t pfn = 0;
	     (pfn = pages_next(pages, pfn, kinds)) < pages_end(pages); pfn++) {
		const void *page;

		if (pages_get(pages, pfn) & PAGE_TAIL)
			continue;
		page = memory_page_struct(memory, &batch, pfn);
		if (!page)
			return;
		visit(context, pfn, page);
	}
}
