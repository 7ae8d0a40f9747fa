/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names for the kernel's addresses.
 */
#ifndef HOST_KALLSYMS_H
#define HOST_KALLSYMS_H

#include "inspect/memory.h"

struct symbolizer {
	/*
	 * The last symbol at or before an address. *@may_end is set if that may end
	 * before the address, as a function does.
	 */
	bool (*find)(struct symbolizer *symbolizer, uint64_t address,
		     struct symbol *symbol, bool *may_end);
	void (*close)(struct symbolizer *symbolizer);
};

/* From /proc/kallsyms. NULL, quietly, if that hides its addresses. */
struct symbolizer *kallsyms_open(void);

/* Expands the compressed name at @position, into at most SYMBOL_NAME_MAX bytes. */
typedef void kallsyms_expander(void *context, uint32_t position, char *name);

/* Create it with kallsyms_new(). */
struct kallsyms {
	struct symbolizer symbolizer;
	/* For kallsyms_add_compressed(). Closing frees the context. */
	kallsyms_expander *expand_name;
	void *context;

	/* Private. */
	struct kallsyms_entry *entries;
	size_t count, sorted_count;
	/* The names, each with its zero; and where those of the modules are in that. */
	char *text;
	size_t text_size, text_capacity;
	uint32_t *modules;
	size_t module_count;
};

/* An empty table. Its symbolizer closes it. */
struct kallsyms *kallsyms_new(void);

/* @type is a letter, as nm gives. @module is "" for the kernel itself. */
void kallsyms_add(struct kallsyms *kallsyms, uint64_t address, char type,
		  const char *name, const char *module);

/* Add a symbol of the kernel itself. Its name is not stored, but expanded on demand. */
void kallsyms_add_compressed(struct kallsyms *kallsyms, uint64_t address,
			     char type, const char *name, uint32_t position);

/* Add the lines of a file like /proc/kallsyms. False, with errno, if it cannot. */
bool kallsyms_read(struct kallsyms *kallsyms, const char *path,
		   bool with_modules);

/* Move every symbol, as KASLR does from one boot to the next. */
void kallsyms_move(struct kallsyms *kallsyms, uint64_t distance);

/* The address of a symbol of the kernel itself; 0 if there is none. */
uint64_t kallsyms_address(const struct kallsyms *kallsyms, const char *name);

#endif /* HOST_KALLSYMS_H */
