/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_BASE_SYMBOL_H
#define MEMALLOC_BASE_SYMBOL_H

#include <linux/module.h>

#define MEMALLOC_SYMBOL_MAX 192
#define MEMALLOC_FRAME_TEXT_MAX (MEMALLOC_SYMBOL_MAX + MODULE_NAME_LEN + 32)

/**
 * struct memalloc_symbol - the name of an address in the kernel's text
 * @name: the function, or empty if there is none
 * @module: its module, or empty for the kernel itself
 * @offset: of the address in the function
 * @size: of the function
 * @unloaded: the module has gone since
 */
struct memalloc_symbol {
	char name[MEMALLOC_SYMBOL_MAX];
	char module[MODULE_NAME_LEN];
	u32 offset;
	u32 size;
	bool unloaded;
};

void memalloc_symbol_lookup(unsigned long address,
			    struct memalloc_symbol *symbol);
void memalloc_symbol_lookup_return(unsigned long address,
				   struct memalloc_symbol *symbol);
bool memalloc_symbol_is_trampoline(const struct memalloc_symbol *symbol);
const char *memalloc_symbol_format(const struct memalloc_symbol *symbol,
				   char *text);
bool memalloc_symbol_is_named(const struct memalloc_symbol *symbol,
			      const char *const *patterns);

/* Whether it is one of some functions of the kernel itself. */
static inline bool memalloc_symbol_is(const struct memalloc_symbol *symbol,
				      const char *const *patterns)
{
	return !symbol->module[0] && memalloc_symbol_is_named(symbol, patterns);
}

static inline const char *
memalloc_symbol_module(const struct memalloc_symbol *symbol)
{
	if (symbol->module[0])
		return symbol->module;
	return symbol->name[0] ? "kernel" : "unknown";
}

#endif /* MEMALLOC_BASE_SYMBOL_H */
