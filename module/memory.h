/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_MEMORY_H
#define MEMALLOC_MEMORY_H

#include <linux/percpu.h>

size_t memalloc_memory_default_cap(void);
void memalloc_memory_set_cap(size_t bytes);
size_t memalloc_memory_cap(void);
size_t memalloc_memory_used(void);
bool memalloc_memory_has_slack(void);

bool memalloc_memory_charge(size_t bytes);
void memalloc_memory_uncharge(size_t bytes);

void *memalloc_memory_alloc(size_t bytes);
void *memalloc_memory_alloc_reserved(size_t bytes);
void memalloc_memory_free(const void *memory, size_t bytes);
void __percpu *memalloc_memory_alloc_percpu(size_t bytes);
void memalloc_memory_free_percpu(void __percpu *memory, size_t bytes);

#endif /* MEMALLOC_MEMORY_H */
