/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Compiles a file's call frame information into the module's unwind table.
 */
#ifndef SYMBOLS_RULES_H
#define SYMBOLS_RULES_H

#include <memalloc/heap.h>

#include "symbols/functions.h"

struct unwind_table {
	struct memalloc_heap_row *rows;
	size_t row_count;
	struct memalloc_heap_rule *rules;
	size_t rule_count;
};

/* What the table cannot express becomes a rule that ends the stack early. */
void rules_compile(struct unwind_table *table, const struct elf_file *file,
		   const struct functions *functions);
void rules_free(struct unwind_table *table);

#endif /* SYMBOLS_RULES_H */
