/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The module's two files for a reader of /proc/kcore. Call loader_acquire() first. */
#ifndef KERNEL_ADDRESSES_H
#define KERNEL_ADDRESSES_H

#include <memalloc/records.h>

#include "host/kallsyms.h"

#define ADDRESSES_RECORDS_MAX 1000000000

/* Names addresses whatever kptr_restrict says. */
struct symbolizer *addresses_open_symbolizer(void);

/* Fill in the number of nodes and the per-CPU offsets, which the caller frees. */
int addresses_read_layout(struct memory *memory);

/* At most @max of the live records, for the caller to free; NULL on failure. */
struct memalloc_live_record *addresses_read_records(size_t max, size_t *count);

int addresses_count_records(size_t *count);

#endif /* KERNEL_ADDRESSES_H */
