// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a slab cache's size, flags and names. Their offsets in struct kmem_cache
 * are found by making three caches and searching them for the values that they
 * were given. The layout varies with version and configuration, and newer kernels
 * keep it out of their headers.
 */
#include <linux/namei.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "base/folder.h"
#include "compat/mm.h"
#include "slab/caches.h"

#define SLAB_FOLDER "/sys/kernel/slab/"
#define SEARCH_BYTES 256
#define NAME_BYTES 64

/* Each slot is rounded up to the alignment, after any debugging fields. */
#define PROBE_ALIGN 256
#define PROBE_SLACK 1024
#define SMALL_BYTES 1000
#define LARGE_BYTES 3000
#define SMALL_NAME "memalloc_small"
#define LARGE_NAME "memalloc_large"
#define TWIN_NAME "memalloc_twin"

struct memalloc_cache_layout memalloc_cache_layout __read_mostly = {
	.size = -1,
	.name = -1,
	.flags = -1,
	.owner = -1,
};

u16 memalloc_cache_epochs[MEMALLOC_CACHE_EPOCHS] __read_mostly;

/* A cache with a constructor is never merged with another. */
static void construct(void *object)
{
}

static u32 read_u32(const void *base, int offset)
{
	u32 value;

	return copy_from_kernel_nofault(&value, base + offset, sizeof(value)) ?
		       0 :
		       value;
}

static bool is_slot_size(u32 value, u32 object_size)
{
	return IS_ALIGNED(value, PROBE_ALIGN) &&
	       value - object_size < PROBE_SLACK;
}

static int find_size(const void *small, const void *large)
{
	int offset;

	for (offset = 0; offset < SEARCH_BYTES; offset += sizeof(u32)) {
		if (is_slot_size(read_u32(small, offset), SMALL_BYTES) &&
		    is_slot_size(read_u32(large, offset), LARGE_BYTES))
			return offset;
	}
	return -1;
}

/* The two caches have the same size, since CONFIG_SLAB sets some flags by size. */
static int find_flags(const void *small, const void *twin)
{
	const u32 flag = (__force u32)SLAB_RECLAIM_ACCOUNT;
	int offset;

	for (offset = 0; flag && offset < SEARCH_BYTES; offset += sizeof(u32)) {
		if (!(read_u32(small, offset) & flag) &&
		    read_u32(twin, offset) == (read_u32(small, offset) | flag))
			return offset;
	}
	return -1;
}

static bool points_to(const void *field, const char *expected)
{
	const char *text;
	char byte;

	if (copy_from_kernel_nofault(&text, field, sizeof(text)) ||
	    !virt_addr_valid(text))
		return false;
	do {
		if (copy_from_kernel_nofault(&byte, text++, 1) ||
		    byte != *expected)
			return false;
	} while (*expected++);
	return true;
}

static int find_name(const void *small, const void *large)
{
	int offset;

	for (offset = 0; offset < SEARCH_BYTES; offset += sizeof(void *)) {
		if (points_to(small + offset, SMALL_NAME) &&
		    points_to(large + offset, LARGE_NAME))
			return offset;
	}
	return -1;
}

static int find_owner(const struct kmem_cache *cache, const void *object)
{
	const void *const *word = (const void *)virt_to_head_page(object);
	size_t i;

	for (i = 0; i < sizeof(struct page) / sizeof(*word); i++) {
		if (word[i] == cache)
			return i * sizeof(*word);
	}
	return -1;
}

static int examine(struct kmem_cache *small, struct kmem_cache *large,
		   struct kmem_cache *twin)
{
	void *object = kmem_cache_alloc(small, GFP_KERNEL);
	struct memalloc_cache_layout found;

	if (!object)
		return -ENOMEM;
	found.size = find_size(small, large);
	found.name = find_name(small, large);
	found.flags = find_flags(small, twin);
	found.owner = find_owner(small, object);
	kmem_cache_free(small, object);

	if (found.size < 0 || found.owner < 0)
		return -EPROTO;
	memalloc_cache_layout = found;
	return 0;
}

/**
 * memalloc_caches_learn() - find the layout, unless it is known
 *
 * Context: Process, before any slab hook is attached. Sleeps.
 * Return: 0, -ENOMEM, or -EPROTO if sizes cannot be read on this kernel.
 */
int memalloc_caches_learn(void)
{
	struct kmem_cache *small, *large = NULL, *twin = NULL;
	int err = -ENOMEM;

	if (memalloc_cache_layout.size >= 0)
		return 0;
	small = kmem_cache_create(SMALL_NAME, SMALL_BYTES, PROBE_ALIGN, 0,
				  construct);
	if (small)
		large = kmem_cache_create(LARGE_NAME, LARGE_BYTES, PROBE_ALIGN,
					  0, construct);
	if (large)
		twin = kmem_cache_create(TWIN_NAME, SMALL_BYTES, PROBE_ALIGN,
					 SLAB_RECLAIM_ACCOUNT, construct);
	if (twin)
		err = examine(small, large, twin);
	kmem_cache_destroy(twin);
	kmem_cache_destroy(large);
	kmem_cache_destroy(small);
	return err;
}

/* A cgroup's copy of a cache goes by the name of the original. */
static const char *original_name(const char *name)
{
	static DEFINE_PER_CPU(char[NAME_BYTES], original);
	size_t length = strcspn(name, "(");
	char *text = this_cpu_ptr(original);

	if (!name[length])
		return name;
	strscpy(text, name, min_t(size_t, length + 1, NAME_BYTES));
	return text;
}

/**
 * memalloc_cache_name() - read a cache's name
 * @cache: a live cache, or NULL for kmalloc() objects made of whole pages
 *
 * Context: Any, under the guard.
 * Return: The name, good until the next call. A merged cache has the name of its
 * first user.
 */
const char *memalloc_cache_name(const struct kmem_cache *cache)
{
	const char *name;

	if (!cache)
		return "kmalloc-large";
	if (memalloc_cache_layout.name < 0)
		return "(unnamed)";
	name = *(const char *const *)((const void *)cache +
				      memalloc_cache_layout.name);
	return COMPAT_CACHES_HAVE_COPIES ? original_name(name) : name;
}

bool memalloc_cache_is_reclaimable(const struct kmem_cache *cache)
{
	const u32 *flags = (const void *)cache + memalloc_cache_layout.flags;

	return cache && memalloc_cache_layout.flags >= 0 &&
	       (*flags & (__force u32)SLAB_RECLAIM_ACCOUNT);
}

/* Returns the inode number of a cache's folder in sysfs, or zero. */
static unsigned long folder_of(const char *cache)
{
	char name[sizeof(SLAB_FOLDER) + NAME_BYTES];
	unsigned long inode;
	struct path path;

	snprintf(name, sizeof(name), SLAB_FOLDER "%s", cache);
	if (strchr(cache, '/') || kern_path(name, LOOKUP_FOLLOW, &path))
		return 0;
	inode = d_inode(path.dentry)->i_ino;
	path_put(&path);
	return inode;
}

/**
 * memalloc_cache_list_names() - list a cache's name, and those merged with it
 * @name: any name of the cache, which need not exist
 * @names: zeroed; gets @name and then the others, each with its NUL
 * @size: the room in @names
 *
 * A merged cache keeps only the name of its first user. The other names survive
 * only in sysfs, as links to the same folder.
 *
 * Context: Process. Sleeps.
 * Return: 0, -ENOMEM, or -E2BIG if the names do not fit.
 */
int memalloc_cache_list_names(const char *name, char *names, size_t size)
{
	char *links = memalloc_folder_list(SLAB_FOLDER, DT_LNK), *link;
	char *last = names + size - 1;
	ssize_t length = strscpy(names, name, last - names);
	unsigned long folder = folder_of(name);

	if (!links)
		return -ENOMEM;
	memalloc_for_each_name(link, folder ? links : NULL) {
		if (length < 0 || !strcmp(link, name) ||
		    folder_of(link) != folder)
			continue;
		names += length + 1;
		length = strscpy(names, link, last - names);
	}
	kvfree(links);
	return length < 0 ? -E2BIG : 0;
}
