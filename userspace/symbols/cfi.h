/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns DWARF call frame information into unwind rules. It allocates nothing, so the
 * preloaded library shares it.
 */
#ifndef SYMBOLS_CFI_H
#define SYMBOLS_CFI_H

#include <memalloc/heap.h>
#include <stdbool.h>
#include <stdint.h>

/* Bytes that hold .eh_frame, and the address of the first. They are not trusted. */
struct cfi_section {
	const uint8_t *bytes;
	uint64_t size;
	uint64_t address;
};

/* The rule holds from @start up to @end. */
typedef void cfi_visitor(uint64_t start, uint64_t end,
			 struct memalloc_heap_rule rule, void *data);

/* The offset of the entry after this one, or the section's size. */
uint64_t cfi_next_entry(const struct cfi_section *section, uint64_t offset);

/* The code that an entry describes. False if it is no sound entry of a function. */
bool cfi_function(const struct cfi_section *section, uint64_t offset,
		  uint64_t *start, uint64_t *end);

/* What a rule cannot express becomes one that ends the stack early. */
void cfi_visit_rules(const struct cfi_section *section, uint64_t offset,
		     cfi_visitor *visit, void *data);

#endif /* SYMBOLS_CFI_H */
