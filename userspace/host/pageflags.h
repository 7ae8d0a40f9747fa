/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the kind of every page from /proc/kpageflags.
 */
#ifndef HOST_PAGEFLAGS_H
#define HOST_PAGEFLAGS_H

#include "inspect/memory.h"

/*
 * Fill memory->pages: only its counts, unless @keep. It needs only goes_on(),
 * but is faster with the struct pages.
 */
int pageflags_read(struct memory *memory, bool keep);

/* For memory_ops. */
void pageflags_read_kinds(struct memory *memory, uint64_t pfn, uint8_t *kinds);

#endif /* HOST_PAGEFLAGS_H */
