/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_STATISTICS_FILES_H
#define MEMALLOC_STATISTICS_FILES_H

#include "file.h"

extern const struct memalloc_file memalloc_slab_file;
extern const struct memalloc_file memalloc_pages_file;
extern const struct memalloc_file memalloc_allocations_file;

#endif /* MEMALLOC_STATISTICS_FILES_H */
