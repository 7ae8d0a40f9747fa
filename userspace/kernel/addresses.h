/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The module's two files for a reader of /proc/kcore. It must be acquired.
 */
#ifndef KERNEL_ADDRESSES_H
#define KERNEL_ADDRESSES_H

#include <memalloc/records.h>

#include "host/kallsyms.h"

#define ADDRESSES_RECORDS_MAX 1000000000

/* Names addresses whatever kptr_restrict says. */
struct namer *addresses_open_namer(void);

/* Give a memory its CPUs' offsets, for the caller to free, and its nodes. */
int addresses_read_layout(struct memory *memory);

/* At most @max of the live records, for the caller to free; NULL on failure. */
struct memalloc_live_record *addresses_read_records(size_t max, size_t *count);

int addresses_count_records(size_t *count);

#endif /* KERNEL_ADDRESSES_H */
