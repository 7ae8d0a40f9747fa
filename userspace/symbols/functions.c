// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the entries of a file's .eh_frame. */
#include "symbols/functions.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "symbols/libdw.h"

#define FORMAT_MASK 0x0f

struct parser {
	struct functions *functions;
	const uint8_t *section_bytes;
	uint64_t section_address;
	/* From an entry's offset in the section to its place in kinds. */
	struct map kinds;
};

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_fixed(cursor, 8);
	case DW_EH_PE_udata4:
		return cursor_fixed(cursor, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)cursor_fixed(cursor, 4);
	case DW_EH_PE_udata2:
		return cursor_fixed(cursor, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)cursor_fixed(cursor, 2);
	case DW_EH_PE_uleb128:
		return cursor_leb(cursor, false);
	case DW_EH_PE_sleb128:
		return cursor_leb(cursor, true);
	default:
		cursor->failed = true;
		return 0;
	}
}

static bool read_augmentation(struct function_kind *kind, const Dwarf_CIE *cie)
{
	struct cursor data = { cie->augmentation_data, cie->augmentation_data };

	if (data.at)
		data.end += cie->augmentation_data_size;
	for (const char *letter = cie->augmentation; *letter; letter++) {
		switch (*letter) {
		case 'z':
			kind->has_augmentation = true;
			break;
		case 'R':
			kind->address_encoding = cursor_byte(&data);
			break;
		case 'L':
			cursor_byte(&data);
			break;
		case 'P':
			read_encoded(&data, cursor_byte(&data));
			break;
		case 'S':
			kind->is_signal = true;
			break;
		case 'B': /* arm64: signed with the other key */
		case 'G': /* arm64: a tagged stack */
			break;
		default:
			return false;
		}
	}
	return !data.failed;
}

static void add_kind(struct parser *parser, Dwarf_Off offset,
		     const Dwarf_CIE *cie)
{
	struct functions *functions = parser->functions;
	struct function_kind kind = {
		.program = { cie->initial_instructions,
			     cie->initial_instructions_end },
		.code_alignment = cie->code_alignment_factor,
		.data_alignment = cie->data_alignment_factor,
		.return_register = cie->return_address_register,
	};

	if (!read_augmentation(&kind, cie))
		return;
	map_set(&parser->kinds, offset, functions->kind_count);
	*ARRAY_APPEND(functions->kinds, functions->kind_count) = kind;
}

static void add_function(struct parser *parser, const Dwarf_FDE *fde)
{
	struct functions *functions = parser->functions;
	struct function function = {
		.program = { fde->start, fde->end },
		.kind = map_get(&parser->kinds, fde->CIE_pointer),
	};
	const struct function_kind *kind;
	uint8_t encoding;

	if (function.kind >= functions->kind_count)
		return;
	kind = &functions->kinds[function.kind];
	encoding = kind->address_encoding;
	function.start = read_encoded(&function.program, encoding);
	if ((encoding & ~FORMAT_MASK) == DW_EH_PE_pcrel)
		function.start += parser->section_address +
				  (fde->start - parser->section_bytes);
	else if (encoding & ~FORMAT_MASK)
		return;
	function.end =
		function.start + read_encoded(&function.program, encoding);
	if (kind->has_augmentation)
		cursor_block(&function.program);
	if (!function.program.failed && function.start < function.end)
		*ARRAY_APPEND(functions->items, functions->count) = function;
}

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
	struct parser parser = { functions };
	Dwarf_Off offset = 0, next;
	Dwarf_CFI_Entry entry;
	GElf_Shdr header;

	*functions = (struct functions){};
	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return;
	parser.section_bytes = data->d_buf;
	parser.section_address = header.sh_addr;
	while (!dwarf_next_cfi(file->bytes, data, true, offset, &next,
			       &entry)) {
		if (dwarf_cfi_cie_p(&entry))
			add_kind(&parser, offset, &entry.cie);
		else
			add_function(&parser, &entry.fde);
		offset = next;
	}
	map_clear(&parser.kinds);
	sort_functions(functions);
}

void functions_free(struct functions *functions)
{
	free(functions->items);
	free(functions->kinds);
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
