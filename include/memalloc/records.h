/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The records file's ioctl. There can be millions, so they are not text.
 */
#ifndef MEMALLOC_RECORDS_H
#define MEMALLOC_RECORDS_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define MEMALLOC_RECORDS_FILE "records"

/**
 * struct memalloc_live_record - one live allocation
 * @address: for pages, their address in the direct map; for per-CPU memory, the
 *	address of its lowest copy plus 1
 * @site: its id in the snapshot file
 * @size: in bytes, or all ones if that does not fit
 * @age_ms: in milliseconds, or all ones if that does not fit
 */
struct memalloc_live_record {
	__u64 address;
	__u64 site;
	__u32 size;
	__u32 age_ms;
};

/**
 * struct memalloc_records_request - a copy of the live records, in no order
 * @records: an array of struct memalloc_live_record to fill
 * @capacity: its length
 * @count: out: how many there are, which may be more than fit
 */
struct memalloc_records_request {
	__u64 records;
	__u64 capacity;
	__u64 count;
};

#define MEMALLOC_RECORDS_READ _IOWR(0xb7, 0xd0, struct memalloc_records_request)

#endif /* MEMALLOC_RECORDS_H */
