// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes down a row wherever a function's rule changes. */
#include "symbols/rules.h"

#include <string.h>

#include "base/alloc.h"

struct compiler {
	struct unwind_table *table;
	/* From a rule's hash to its index. */
	struct map known_rules;
	/* For the code between functions. Every rule has its flags. */
	struct memalloc_heap_rule no_rule;
	/* Of the present function: its flags, and its address less its offset. */
	uint8_t flags;
	uint64_t bias;
};

static uint32_t intern_rule(struct compiler *compiler,
			    const struct memalloc_heap_rule *rule)
{
	struct unwind_table *table = compiler->table;
	uint64_t words[2], key;
	uint32_t index;

	_Static_assert(sizeof(words) == sizeof(*rule), "a rule is two words");
	memcpy(words, rule, sizeof(words));
	key = words[0] * 0x9e3779b97f4a7c15ULL + words[1];
	index = map_get(&compiler->known_rules, key);
	if (index < table->rule_count &&
	    !memcmp(&table->rules[index], rule, sizeof(*rule)))
		return index;
	map_set(&compiler->known_rules, key, table->rule_count);
	*ARRAY_APPEND(table->rules, table->rule_count) = *rule;
	return table->rule_count - 1;
}

static void add_row(struct compiler *compiler, uint64_t offset,
		    const struct memalloc_heap_rule *rule)
{
	struct unwind_table *table = compiler->table;
	uint32_t index = intern_rule(compiler, rule);
	struct memalloc_heap_row *last =
		table->row_count ? &table->rows[table->row_count - 1] : NULL;

	if (last && last->offset == offset)
		last->rule = index;
	else if (!last || last->rule != index)
		*ARRAY_APPEND(table->rows, table->row_count) =
			(struct memalloc_heap_row){ offset, index };
}

static void add_rule(uint64_t start, uint64_t end,
		     struct memalloc_heap_rule rule, void *data)
{
	struct compiler *compiler = data;

	rule.flags |= compiler->flags;
	add_row(compiler, start - compiler->bias, &rule);
}

void rules_compile(struct unwind_table *table, const struct elf_file *file,
		   const struct functions *functions)
{
	struct compiler compiler = { table, .no_rule.flags = functions->flags };
	uint64_t end = 0;

	*table = (struct unwind_table){};
	add_row(&compiler, 0, &compiler.no_rule);
	for (size_t i = 0; i < functions->count; i++) {
		const struct function *function = &functions->items[i];
		uint64_t length = function->end - function->start, offset;
		const uint8_t *code;
		size_t room;

		code = elf_file_code(file, function->start, &room);
		if (!code || length > room)
			continue;
		offset = code - file->bytes;
		if (offset < end || offset + length > UINT32_MAX)
			continue;
		compiler.flags = function->flags | functions->flags;
		compiler.bias = function->start - offset;
		cfi_visit_rules(&functions->section, function->entry, add_rule,
				&compiler);
		end = offset + length;
		add_row(&compiler, end, &compiler.no_rule);
	}
	map_clear(&compiler.known_rules);
}

void rules_free(struct unwind_table *table)
{
	free(table->rows);
	free(table->rules);
	*table = (struct unwind_table){};
}
