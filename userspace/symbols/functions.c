// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the entries of a file's .eh_frame. */
#include "symbols/functions.h"

#include "base/alloc.h"
#include "base/sorted.h"

static void sort_functions(struct functions *functions)
{
	struct function *items = functions->items;
	size_t kept = 0;

	SORTED_SORT(items, functions->count);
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

struct function *functions_find(const struct functions *functions,
				uint64_t address)
{
	struct function *function =
		SORTED_FLOOR(functions->items, functions->count, address);

	return function && address < function->end ? function : NULL;
}
