/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_REPORTS_KMEM_FILES_H
#define MEMALLOC_REPORTS_KMEM_FILES_H

#include "base/file.h"

extern const struct memalloc_file memalloc_slab_file;
extern const struct memalloc_file memalloc_pages_file;
extern const struct memalloc_file memalloc_allocations_file;

#endif /* MEMALLOC_REPORTS_KMEM_FILES_H */
