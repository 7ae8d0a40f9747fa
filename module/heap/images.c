// SPDX-License-Identifier: GPL-2.0
/* Keeps the executable files that targets map, and their unwind tables. */
#include <linux/file.h>
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "heap/images.h"

void memalloc_heap_images_init(struct heap_images *images,
			       struct heap_queue *queue,
			       struct memalloc_budget *budget)
{
	mutex_init(&images->lock);
	xa_init(&images->by_id);
	images->queue = queue;
	images->budget = budget;
}

static void free_table(struct heap_images *images, struct heap_table *table)
{
	memalloc_budget_free(images->budget, table->rows,
			     table->row_count * sizeof(*table->rows));
	memalloc_budget_free(images->budget, table->rules,
			     table->rule_count * sizeof(*table->rules));
}

/**
 * memalloc_heap_images_destroy() - free images whose probes are gone
 * @images: the session's images
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_images_destroy(struct heap_images *images)
{
	struct heap_image *image;
	unsigned long id;

	xa_for_each(&images->by_id, id, image) {
		free_table(images, &image->table);
		iput(image->inode);
		fput(image->file);
		memalloc_budget_free(images->budget, image, sizeof(*image));
	}
	xa_destroy(&images->by_id);
}

static struct heap_image **bucket_of(struct heap_images *images,
				     const struct inode *inode)
{
	return &images->buckets[hash_ptr(inode, HEAP_IMAGE_BUCKET_BITS)];
}

/* Context: Any. Returns the image of a file as it is now, or NULL. */
struct heap_image *memalloc_heap_images_find(struct heap_images *images,
					     const struct inode *inode)
{
	/* Pairs with the release in add_image(). */
	struct heap_image *image = smp_load_acquire(bucket_of(images, inode));

	while (image &&
	       (image->inode != inode || !heap_image_is_current(image)))
		image = image->next_in_bucket;
	return image;
}

static struct heap_image *add_image(struct heap_images *images,
				    struct file *file, struct inode *inode)
{
	struct heap_image **bucket = bucket_of(images, inode);
	u32 id = images->count + 1;
	struct heap_image *image;

	lockdep_assert_held(&images->lock);
	if (id > MEMALLOC_HEAP_IMAGES_MAX)
		return NULL;
	image = memalloc_budget_alloc_reserved(images->budget, sizeof(*image));
	if (!image)
		return NULL;
	image->id = id;
	image->file = file;
	image->inode = inode;
	image->size = i_size_read(inode);
	image->modified_ns = compat_inode_modified_ns(inode);
	if (xa_insert(&images->by_id, id, image, GFP_KERNEL)) {
		memalloc_budget_free(images->budget, image, sizeof(*image));
		return NULL;
	}
	get_file(file);
	ihold(inode);
	images->count = id;
	memalloc_heap_queue_post(images->queue,
				 HEAP_EVENT(CODE, .address = id));
	image->next_in_bucket = *bucket;
	/* Pairs with the acquire in memalloc_heap_images_find(). */
	smp_store_release(bucket, image);
	return image;
}

/**
 * memalloc_heap_images_get() - find an image, or add it and ask for its table
 * @images: the session's images
 * @file: the file
 * @inode: the inode that its mappings have, which is below any overlay
 *
 * Context: Process. May sleep. The caller may hold an mmap lock.
 * Return: The image, perhaps not yet loaded; NULL if there is no room.
 */
struct heap_image *memalloc_heap_images_get(struct heap_images *images,
					    struct file *file,
					    struct inode *inode)
{
	struct heap_image *image = memalloc_heap_images_find(images, inode);

	if (likely(image))
		return image;

	mutex_lock(&images->lock);
	image = memalloc_heap_images_find(images, inode);
	if (!image)
		image = add_image(images, file, inode);
	mutex_unlock(&images->lock);
	if (!image)
		heap_lose(images->queue, MEMALLOC_HEAP_LOST_IMAGES);
	return image;
}

/**
 * memalloc_heap_images_of() - the image that a mapping runs
 * @images: the session's images
 * @vma: any mapping
 *
 * Context: Process, under the mmap lock. May sleep.
 * Return: The image, or NULL for data and for generated code.
 */
struct heap_image *memalloc_heap_images_of(struct heap_images *images,
					   struct vm_area_struct *vma)
{
	struct file *file = vma->vm_file;

	/* Compilers at run time write code through shared files. */
	if (!file || (vma->vm_flags & (VM_EXEC | VM_SHARED)) != VM_EXEC ||
	    !S_ISREG(file_inode(file)->i_mode))
		return NULL;
	return memalloc_heap_images_get(images, file, file_inode(file));
}

/**
 * memalloc_heap_images_scan() - add every image that an address space maps
 * @images: the session's images
 * @mm: an address space with a user
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_images_scan(struct heap_images *images, struct mm_struct *mm)
{
	struct vm_area_struct *vma;

	mmap_read_lock(mm);
	for (vma = find_vma(mm, 0); vma; vma = find_vma(mm, vma->vm_end))
		memalloc_heap_images_of(images, vma);
	mmap_read_unlock(mm);
}

static int copy_table(struct heap_images *images, struct heap_table *table,
		      const struct memalloc_heap_load *load)
{
	size_t row_bytes = load->row_count * sizeof(*table->rows);
	size_t rule_bytes = load->rule_count * sizeof(*table->rules);

	table->row_count = load->row_count;
	table->rule_count = load->rule_count;
	table->rows = memalloc_budget_alloc(images->budget, row_bytes);
	table->rules = memalloc_budget_alloc(images->budget, rule_bytes);
	if (!table->rows || !table->rules)
		return -ENOMEM;
	if (copy_from_user(table->rows, u64_to_user_ptr(load->rows),
			   row_bytes) ||
	    copy_from_user(table->rules, u64_to_user_ptr(load->rules),
			   rule_bytes))
		return -EFAULT;
	return heap_table_is_valid(table) ? 0 : -EINVAL;
}

/**
 * memalloc_heap_images_load() - take an image's table from the reader
 * @images: the session's images
 * @image: an image that is not ready; it is afterwards, with or without one
 * @load: what the reader sent
 *
 * Context: Process. May sleep.
 * Return: 0, -EINVAL, -EFAULT or -ENOMEM.
 */
int memalloc_heap_images_load(struct heap_images *images,
			      struct heap_image *image,
			      const struct memalloc_heap_load *load)
{
	struct heap_table table = {};
	int err = 0;

	if (load->row_count > MEMALLOC_HEAP_ROWS_MAX ||
	    load->rule_count > MEMALLOC_HEAP_ROWS_MAX)
		err = -EINVAL;
	else if (load->row_count)
		err = copy_table(images, &table, load);

	if (err)
		free_table(images, &table);
	else
		image->table = table;
	/* Pairs with the acquire in heap_image_table(). */
	smp_store_release(&image->ready, true);
	return err;
}
