/* SPDX-License-Identifier: GPL-2.0 */
/* Differences in the block layer and its tracepoints. */
#ifndef MEMALLOC_COMPAT_BLOCK_H
#define MEMALLOC_COMPAT_BLOCK_H

#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/blktrace_api.h>
#include <linux/mm.h>

#include "compat/generated/features.h"

/* Returns NULL for a request that has no disk, such as an NVMe admin command. */
static inline struct gendisk *compat_request_disk(const struct request *request)
{
#ifdef HAVE_REQUEST_DISK
	return request->rq_disk;
#else
	return request->q->disk;
#endif
}

static inline void compat_request_letters(const struct request *request,
					  char *letters)
{
#ifdef HAVE_RWBS_BYTES
	blk_fill_rwbs(letters, request->cmd_flags, 0);
#else
	blk_fill_rwbs(letters, request->cmd_flags);
#endif
}

static inline bool compat_page_is_swap_backed(struct page *page)
{
#ifdef HAVE_FOLIO_SWAPBACKED
	return folio_test_swapbacked(page_folio(page));
#else
	return PageSwapBacked(page);
#endif
}

/* Defines a probe for block_getrq, which calls handler(data, bio). */
#ifdef HAVE_GETRQ_QUEUE
#define COMPAT_GETRQ_ARGUMENTS \
	struct request_queue *queue, struct bio *bio, int direction
#else
#define COMPAT_GETRQ_ARGUMENTS struct bio *bio
#endif

#define COMPAT_GETRQ_PROBE(name, handler)                    \
	static void name(void *data, COMPAT_GETRQ_ARGUMENTS) \
	{                                                    \
		handler(data, bio);                          \
	}

/* The status that block_rq_complete passes. */
#ifdef HAVE_COMPLETE_STATUS
#define compat_completion_status blk_status_t
#define compat_completion_errno(status) blk_status_to_errno(status)
#else
#define compat_completion_status int
#define compat_completion_errno(status) (status)
#endif

#endif /* MEMALLOC_COMPAT_BLOCK_H */
