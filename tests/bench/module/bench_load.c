// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmark's kernel loads. Writing "NAME COUNT" to /proc/bench_load makes
 * that many pairs of an allocation and a free, about 17 frames deep.
 */
#include <linux/gfp.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#define OBJECT_BYTES 128
#define LEVELS 8
#define STACKS BIT(LEVELS)
#define LIVE_OBJECTS 4096

typedef void (*leaf_fn)(unsigned long argument);

/* Guards live[]. */
static DEFINE_MUTEX(load_mutex);
static void *live[LIVE_OBJECTS];

/*
 * Each bit of @path picks one of two call sites. The assembler comments keep
 * the compiler from merging the calls or making them jumps.
 */
static noinline void descend(unsigned int levels, unsigned int path,
			     leaf_fn leaf, unsigned long argument)
{
	if (!levels) {
		leaf(argument);
		asm volatile("/* leaf */");
	} else if (path & 1) {
		asm volatile("/* to the left */");
		descend(levels - 1, path >> 1, leaf, argument);
		asm volatile("/* from the left */");
	} else {
		asm volatile("/* to the right */");
		descend(levels - 1, path >> 1, leaf, argument);
		asm volatile("/* from the right */");
	}
}

static void cycle_objects(unsigned long count)
{
	while (count--)
		kfree(kmalloc(OBJECT_BYTES, GFP_KERNEL));
}

static void cycle_pages(unsigned long count)
{
	while (count--) {
		struct page *page = alloc_page(GFP_KERNEL);

		if (page)
			__free_page(page);
	}
}

static void replace_object(unsigned long slot)
{
	kfree(live[slot]);
	live[slot] = kmalloc(OBJECT_BYTES, GFP_KERNEL);
}

static int run_load(const char *name, unsigned long count)
{
	unsigned long i;

	if (!strcmp(name, "kmalloc"))
		descend(LEVELS, 0, cycle_objects, count);
	else if (!strcmp(name, "pages"))
		descend(LEVELS, 0, cycle_pages, count);
	else if (!strcmp(name, "stacks"))
		for (i = 0; i < count; i++)
			descend(LEVELS, i % STACKS, replace_object,
				i % LIVE_OBJECTS);
	else
		return -EINVAL;
	return 0;
}

static ssize_t load_write(struct file *file, const char __user *from,
			  size_t length, loff_t *position)
{
	char line[48] = "", name[16];
	unsigned long count;
	int error;

	if (length >= sizeof(line))
		return -EINVAL;
	if (copy_from_user(line, from, length))
		return -EFAULT;
	if (sscanf(line, "%15s %lu", name, &count) != 2)
		return -EINVAL;

	mutex_lock(&load_mutex);
	error = run_load(name, count);
	mutex_unlock(&load_mutex);
	return error ?: length;
}

static const struct proc_ops load_ops = {
	.proc_write = load_write,
};

static int __init bench_load_init(void)
{
	return proc_create("bench_load", 0200, NULL, &load_ops) ? 0 : -ENOMEM;
}

static void __exit bench_load_exit(void)
{
	unsigned int slot;

	remove_proc_entry("bench_load", NULL);
	for (slot = 0; slot < LIVE_OBJECTS; slot++)
		kfree(live[slot]);
}

module_init(bench_load_init);
module_exit(bench_load_exit);
MODULE_DESCRIPTION("Allocation loads for memalloc's benchmark");
MODULE_LICENSE("GPL");
