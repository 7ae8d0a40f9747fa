/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_KEEPERS_H
#define MEMALLOC_HEAP_KEEPERS_H

#include "heap/images.h"

void memalloc_heap_keepers_add(const struct heap_image *image, loff_t offset,
			       struct mm_struct *mm);

#endif /* MEMALLOC_HEAP_KEEPERS_H */
