// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads kallsyms and the modules' symbol tables from a dump. kallsyms names are
 * compressed: each byte stands for a token of one or more letters. They are left in the
 * dump, and expanded on demand.
 */
#include <elf.h>
#include <string.h>
#include <sys/param.h>

#include "dump/dump.h"

#define TOKENS 256
#define SYMBOLS_MAX (1 << 22)
#define MODULE_SYMBOLS_MAX (1 << 20)
#define SYMBOL_BATCH 1024
/* A length is one byte; or two, with seven bits in the first. */
#define LONG_LENGTH 0x80
/* The most that is needed of a name's record, since each token has at least one letter. */
#define RECORD_BYTES (2 + 1 + SYMBOL_NAME_MAX)

struct tokens {
	struct dump *dump;
	uint64_t names;
	uint16_t starts[TOKENS];
	/* Large enough for any value in @starts, and always NUL-terminated. */
	char text[UINT16_MAX + 2];
};

/* Writes the letter for the symbol's type, and then its name. Returns the record's size. */
static size_t expand(const struct tokens *tokens, const uint8_t *record,
		     char text[1 + SYMBOL_NAME_MAX])
{
	size_t length = *record, header = 1, done = 0;

	if (length & LONG_LENGTH)
		length = length % LONG_LENGTH + record[header++] * LONG_LENGTH;
	for (size_t i = header; i < MIN(header + length, RECORD_BYTES); i++) {
		const char *token = tokens->text + tokens->starts[record[i]];

		while (*token && done < SYMBOL_NAME_MAX)
			text[done++] = *token++;
	}
	text[MAX(done, 1)] = '\0';
	return header + length;
}

static void expand_name(void *context, uint32_t place, char *name)
{
	const struct tokens *tokens = context;
	char text[1 + SYMBOL_NAME_MAX];
	uint8_t record[RECORD_BYTES];

	dump_read(tokens->dump, tokens->names + place, record, sizeof(record));
	expand(tokens, record, text);
	memcpy(name, text + 1, strlen(text + 1) + 1);
}

static struct tokens *read_tokens(struct dump *dump)
{
	struct tokens *tokens = alloc_zeroed(1, sizeof(*tokens));
	uint64_t table = dump_number(dump, "SYMBOL(kallsyms_token_table)");

	tokens->dump = dump;
	tokens->names = dump_number(dump, "SYMBOL(kallsyms_names)");
	dump_read(dump, dump_number(dump, "SYMBOL(kallsyms_token_index)"),
		  tokens->starts, sizeof(tokens->starts));
	dump_read(dump, table, tokens->text,
		  MIN(tokens->starts[TOKENS - 1] + (size_t)SYMBOL_NAME_MAX,
		      sizeof(tokens->text) - 1));
	return tokens;
}

/*
 * An offset is relative to kallsyms_relative_base, or without that to its own address.
 * With CONFIG_KALLSYMS_ABSOLUTE_PERCPU, a positive offset is an absolute value, and all
 * others count down from -1.
 */
static uint64_t address_of(uint64_t base, bool counts_down, uint64_t place,
			   int32_t offset)
{
	if (!base)
		return place + offset;
	if (!counts_down)
		return base + (uint32_t)offset;
	return offset >= 0 ? (uint64_t)offset : base - 1 - offset;
}

static void read_own_symbols(struct dump *dump)
{
	uint64_t offsets = dump_number(dump, "SYMBOL(kallsyms_offsets)");
	uint64_t base = dump_word(
		dump, dump_number(dump, "SYMBOL(kallsyms_relative_base)"));
	uint32_t count =
		dump_word(dump, dump_number(dump, "SYMBOL(kallsyms_num_syms)"));
	int32_t batch[SYMBOL_BATCH], last;
	struct tokens *tokens = read_tokens(dump);
	uint8_t window[16 * RECORD_BYTES];
	uint32_t place = 0, window_place = 0;

	dump->symbols->expand_name = expand_name;
	dump->symbols->context = tokens;
	dump_read(dump, offsets + (count - 1) * sizeof(last), &last,
		  sizeof(last));
	for (uint32_t i = 0; i < MIN(count, SYMBOLS_MAX); i++) {
		uint64_t offset_place = offsets + i * sizeof(*batch);
		char text[1 + SYMBOL_NAME_MAX] = "";
		size_t size;

		if (!(i % SYMBOL_BATCH))
			dump_read(dump, offset_place, batch, sizeof(batch));
		if (!i ||
		    place - window_place > sizeof(window) - RECORD_BYTES) {
			window_place = place;
			dump_read(dump, tokens->names + place, window,
				  sizeof(window));
		}
		size = expand(tokens, window + place - window_place, text);
		kallsyms_add_compressed(dump->symbols,
					address_of(base, last < 0, offset_place,
						   batch[i % SYMBOL_BATCH]),
					*text, text + 1, place);
		place += size;
	}
}

/* The file may be from another boot, so relocate it to the dump's _stext. */
static int read_saved_symbols(struct dump *dump, const char *path)
{
	uint64_t text, known;

	if (!kallsyms_read(dump->symbols, path, false))
		return log_error("cannot read %s: %m", path);
	text = kallsyms_address(dump->symbols, "_stext");
	if (!text)
		return log_error(
			"%s has no address for _stext; copy /proc/kallsyms as root, or name the kernel's System.map",
			path);
	kallsyms_move(dump->symbols,
		      dump_number(dump, "SYMBOL(_stext)") - text);
	known = kallsyms_address(dump->symbols, "init_uts_ns");
	if (known && known != dump_number(dump, "SYMBOL(init_uts_ns)"))
		return log_error("%s is not of the kernel in %s", path,
				 dump->file.path);
	return 0;
}

int dump_read_symbols(struct dump *dump, const char *path)
{
	if (path)
		return read_saved_symbols(dump, path);
	if (!dump_number(dump, "SYMBOL(kallsyms_offsets)"))
		return 0;
	read_own_symbols(dump);
	if (kallsyms_address(dump->symbols, "_stext") ==
	    dump_number(dump, "SYMBOL(_stext)"))
		return 0;
	return dump_file_refuse_damaged(
		&dump->file,
		"the kernel's symbols make no sense; name a copy with --kallsyms");
}

void dump_add_module_symbols(struct dump *dump, uint64_t module)
{
	uint64_t table = dump_follow(dump, module, "module.kallsyms");
	uint64_t count = dump_follow(dump, table, "mod_kallsyms.num_symtab");
	uint64_t symbols = dump_follow(dump, table, "mod_kallsyms.symtab");
	uint64_t names = dump_follow(dump, table, "mod_kallsyms.strtab");
	uint64_t letters = dump_follow(dump, table, "mod_kallsyms.typetab");
	char module_name[SYMBOL_MODULE_MAX] = "", name[SYMBOL_NAME_MAX] = "";
	Elf64_Sym symbol;

	dump_read(dump, module + types_field(dump->types, "module.name").offset,
		  module_name, sizeof(module_name) - 1);
	if (!*module_name || count > MODULE_SYMBOLS_MAX)
		return;
	for (uint64_t i = 0; i < count; i++) {
		if (!dump_read(dump, symbols + i * sizeof(symbol), &symbol,
			       sizeof(symbol)))
			return;
		/* Before 5.2, the letter for its type is in the symbol itself. */
		if (letters)
			dump_read(dump, letters + i, &symbol.st_info, 1);
		dump_read(dump, names + symbol.st_name, name, sizeof(name) - 1);
		if (symbol.st_shndx != SHN_UNDEF)
			kallsyms_add(dump->symbols, symbol.st_value,
				     (char)symbol.st_info, name, module_name);
	}
}
