// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a dump at the kernel's virtual addresses. Only those outside the direct map
 * need its page tables.
 */
#include <string.h>
#include <sys/param.h>

#include "dump/dump.h"

/*
 * Translate @address. Returns how many of @size bytes are physically contiguous; 0 if
 * unmapped.
 */
static size_t translate(const struct dump *dump, uint64_t address, size_t size,
			uint64_t *physical)
{
	const struct memory *memory = dump->memory;
	struct mapping page;
	size_t run = 0;

	*physical = address - memory->direct_map;
	if (*physical < pages_end(&memory->pages) * memory->page_size)
		return size;
	while (run < size &&
	       page_tables_translate(&memory->tables, address + run, &page)) {
		uint64_t offset = address + run - page.start;

		if (!run)
			*physical = page.physical + offset;
		else if (page.physical != *physical + run)
			break;
		run += page.size - offset;
	}
	return MIN(run, size);
}

size_t dump_read(struct dump *dump, uint64_t address, void *buffer, size_t size)
{
	uint64_t page_size = dump->memory->page_size, physical;
	size_t found = 0;

	for (size_t done = 0, part; done < size; done += part) {
		char *to = (char *)buffer + done;

		part = translate(dump, address + done, size - done, &physical);
		if (part) {
			found +=
				dump_file_read(&dump->file, physical, to, part);
			continue;
		}
		part = MIN(size - done,
			   page_size - (address + done) % page_size);
		memset(to, 0, part);
	}
	return found;
}

uint64_t dump_word(struct dump *dump, uint64_t address)
{
	uint64_t word;

	dump_read(dump, address, &word, sizeof(word));
	return word;
}

uint64_t dump_follow(struct dump *dump, uint64_t base, const char *path)
{
	struct field field = types_field(dump->types, path);
	uint64_t word;

	dump_read(dump, base + field.offset, &word, sizeof(word));
	field.offset = 0;
	return field_value(&word, field);
}
