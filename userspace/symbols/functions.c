// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the entries of a file's .eh_frame. */
#include "symbols/functions.h"

#include "base/alloc.h"

static int compare_starts(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static void sort_functions(struct functions *functions)
{
	struct function *items = functions->items;
	size_t kept = 0;

	if (!functions->count)
		return;
	qsort(items, functions->count, sizeof(*items), compare_starts);
	for (size_t i = 0; i < functions->count; i++)
		if (!kept || items[i].start >= items[kept - 1].end)
			items[kept++] = items[i];
	functions->count = kept;
}

void functions_read(struct functions *functions, const struct elf_file *file)
{
	Elf_Scn *section = elf_file_section(file, ".eh_frame");
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	struct function function = {};
	GElf_Shdr header;

	*functions = (struct functions){};
	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return;
	functions->section = (struct cfi_section){ data->d_buf, data->d_size,
						   header.sh_addr };
	while (function.entry < data->d_size) {
		if (cfi_function(&functions->section, function.entry,
				 &function.start, &function.end))
			*ARRAY_APPEND(functions->items, functions->count) =
				function;
		function.entry =
			cfi_next_entry(&functions->section, function.entry);
	}
	sort_functions(functions);
}

void functions_free(struct functions *functions)
{
	free(functions->items);
	*functions = (struct functions){};
}

static int compare_address(const void *key, const void *item)
{
	const struct function *function = item;
	uint64_t address = *(const uint64_t *)key;

	return (address >= function->end) - (address < function->start);
}

struct function *functions_find(const struct functions *functions,
				uint64_t address)
{
	if (!functions->count)
		return NULL;
	return bsearch(&address, functions->items, functions->count,
		       sizeof(*functions->items), compare_address);
}
