/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_HEAP_IMAGES_H
#define MEMALLOC_HEAP_IMAGES_H

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

#include "base/budget.h"
#include "compat/uprobes.h"
#include "heap/queue.h"
#include <memalloc/unwind.h>

#define HEAP_IMAGE_BUCKET_BITS 6

/**
 * struct heap_image - an executable file; it lasts as long as its session
 * @next_in_bucket: the hash chain
 * @file: the file, held open
 * @inode: what mappings and uprobes know it by
 * @size: its size when it was first seen
 * @modified_ns: its modification time then
 * @id: from 1
 * @base: where the first process seen to run it had offset 0
 * @ready: @table is final
 * @table: how to unwind through it
 * @probes: its breakpoints, which probes.c looks after
 * @probe_count: how many
 * @placed_count: how many of those were registered; 0 until that is final
 */
struct heap_image {
	struct heap_image *next_in_bucket;
	struct file *file;
	struct inode *inode;
	loff_t size;
	s64 modified_ns;
	u32 id;
	u64 base;
	bool ready;
	struct heap_table table;
	struct heap_probe *probes;
	u32 probe_count;
	u32 placed_count;
};

/**
 * struct heap_images - a session's images, which only ever grow
 * @lock: guards additions; lookups take no lock
 * @buckets: images by inode
 * @by_id: images by id
 * @count: the highest id
 * @queue: where the reader hears of new images
 * @budget: the session's
 */
struct heap_images {
	struct mutex lock; /* guards additions */
	struct heap_image *buckets[1 << HEAP_IMAGE_BUCKET_BITS];
	struct xarray by_id;
	u32 count;
	struct heap_queue *queue;
	struct memalloc_budget *budget;
};

/* The image's table, or NULL until the reader has loaded it. */
static inline const struct heap_table *
heap_image_table(const struct heap_image *image)
{
	/* Pairs with the release in memalloc_heap_images_load(). */
	return smp_load_acquire(&image->ready) ? &image->table : NULL;
}

static inline u32 heap_image_placed(const struct heap_image *image)
{
	/* Pairs with the release in register_all(). */
	return smp_load_acquire(&image->placed_count);
}

/* NULL if there is none. An image is whole before it is in the array. */
static inline struct heap_image *heap_image_by_id(struct heap_images *images,
						  u32 id)
{
	return xa_load(&images->by_id, id);
}

/* A file that has been written to since is another image. */
static inline bool heap_image_is_current(const struct heap_image *image)
{
	return image->size == i_size_read(image->inode) &&
	       image->modified_ns == compat_inode_modified_ns(image->inode);
}

static inline void heap_image_saw_base(struct heap_image *image, u64 base)
{
	if (unlikely(!READ_ONCE(image->base)))
		WRITE_ONCE(image->base, base);
}

void memalloc_heap_images_init(struct heap_images *images,
			       struct heap_queue *queue,
			       struct memalloc_budget *budget);
void memalloc_heap_images_destroy(struct heap_images *images);

struct heap_image *memalloc_heap_images_find(struct heap_images *images,
					     const struct inode *inode);
struct heap_image *memalloc_heap_images_get(struct heap_images *images,
					    struct file *file,
					    struct inode *inode);
struct heap_image *memalloc_heap_images_of(struct heap_images *images,
					   struct vm_area_struct *vma);
void memalloc_heap_images_scan(struct heap_images *images,
			       struct mm_struct *mm);
int memalloc_heap_images_load(struct heap_images *images,
			      struct heap_image *image,
			      const struct memalloc_heap_load *load);

#endif /* MEMALLOC_HEAP_IMAGES_H */
