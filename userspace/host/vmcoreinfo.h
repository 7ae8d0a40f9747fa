/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * VMCOREINFO: lines of KEY=VALUE in which a kernel describes itself to whoever
 * reads its memory. A dump has them, and so has /proc/kcore.
 */
#ifndef HOST_VMCOREINFO_H
#define HOST_VMCOREINFO_H

#include "inspect/page_tables.h"

/* A copy of the text among the ELF notes of a PT_NOTE segment; or NULL. */
char *vmcoreinfo_from_notes(const void *notes, size_t size);

/* The value of a key such as "OSRELEASE", which ends with its line; or NULL. */
const char *vmcoreinfo_find(const char *text, const char *key);

/* Of a key such as "SYMBOL(_stext)" or "NUMBER(PG_lru)". 0 if it is absent. */
uint64_t vmcoreinfo_number(const char *text, const char *key);

/* What to take from an address in the kernel's image to get the physical one. */
uint64_t vmcoreinfo_image_offset(const char *text);

/* Fill in all but read() and its context. False, quietly, if the text does not tell. */
bool vmcoreinfo_page_tables(const char *text, struct page_tables *tables);

#endif /* HOST_VMCOREINFO_H */
