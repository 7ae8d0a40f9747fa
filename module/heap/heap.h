/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_HEAP_H
#define MEMALLOC_HEAP_HEAP_H

#include "base/file.h"

extern const struct memalloc_file memalloc_heap_file;

void memalloc_heap_exit(void);

#endif /* MEMALLOC_HEAP_HEAP_H */
