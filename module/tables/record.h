/* SPDX-License-Identifier: GPL-2.0 */
/* What is known about one live allocation, packed into two words. */
#ifndef MEMALLOC_TABLES_RECORD_H
#define MEMALLOC_TABLES_RECORD_H

#include <linux/jiffies.h>
#include <linux/types.h>

#define MEMALLOC_SITE_BITS 22
#define MEMALLOC_SITES_MAX BIT(MEMALLOC_SITE_BITS)
#define MEMALLOC_SIZE_MAX (U64_MAX >> MEMALLOC_SITE_BITS)

/**
 * struct memalloc_record - an allocation, without its address
 * @what: its size in the high bits, and its site's slot in the low ones; zero in
 *	an unused record
 * @when: the jiffies at its allocation, and in the low 16 bits the CPU's number
 */
struct memalloc_record {
	u64 what;
	u64 when;
};

static inline u64 memalloc_record_what(size_t size, u32 site)
{
	return (u64)size << MEMALLOC_SITE_BITS | site;
}

static inline u64 memalloc_record_now(unsigned int cpu)
{
	u64 now = get_jiffies_64();

	return now << 16 | cpu;
}

static inline size_t memalloc_record_size(struct memalloc_record record)
{
	return record.what >> MEMALLOC_SITE_BITS;
}

static inline u32 memalloc_record_site(struct memalloc_record record)
{
	return record.what & (MEMALLOC_SITES_MAX - 1);
}

static inline unsigned int memalloc_record_cpu(struct memalloc_record record)
{
	return (u16)record.when;
}

/* In jiffies. A record made after @now was read has age zero. */
static inline u64 memalloc_record_age(struct memalloc_record record,
				      unsigned long now)
{
	s64 age = ((u64)now << 16 | U16_MAX) - record.when;

	return age > 0 ? age >> 16 : 0;
}

#endif /* MEMALLOC_TABLES_RECORD_H */
