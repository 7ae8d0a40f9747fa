// SPDX-License-Identifier: GPL-2.0
/* The file operations that serve every struct memalloc_file, through seq_file. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "base/budget.h"
#include "base/file.h"

/**
 * struct open_file - one open of a file; the seq_file's mutex guards it
 * @entry: which file
 * @rows: the lines before the present step
 * @lines: the lines of the present step
 * @at_end: the present step is the line "end rows=N"
 * @done: that line has been written
 * @state: for the callbacks of @entry
 */
struct open_file {
	const struct memalloc_file *entry;
	u64 rows;
	unsigned int lines;
	bool at_end;
	bool done;
	u8 state[] ____cacheline_aligned;
};

static struct open_file *open_file_of(const struct seq_file *out)
{
	return out->private - offsetof(struct open_file, state);
}

/* seq_file either resumes where it left off, or goes back to the start. */
static void *start(struct seq_file *out, loff_t *step)
{
	struct open_file *open = open_file_of(out);
	const struct memalloc_file *entry = open->entry;
	int found;

	if (!*step) {
		open->rows = 0;
		open->done = false;
	}
	if (open->done)
		return NULL;
	found = entry->find ? entry->find(open->state, *step) : !*step;
	if (found < 0)
		return ERR_PTR(found);
	open->at_end = !found;
	return found || entry->counts_rows ? step : NULL;
}

static int show(struct seq_file *out, void *step)
{
	struct open_file *open = open_file_of(out);
	size_t written = out->count;

	if (open->at_end)
		seq_printf(out, "end rows=%llu\n", open->rows);
	else
		open->entry->show(out, *(loff_t *)step);
	/* After an overflow, seq_file repeats the step, and it is counted then. */
	open->lines = 0;
	for (; !seq_has_overflowed(out) && written < out->count; written++)
		open->lines += out->buf[written] == '\n';
	return 0;
}

static void *next(struct seq_file *out, void *last, loff_t *step)
{
	struct open_file *open = open_file_of(out);

	++*step;
	open->rows += open->lines;
	open->done = open->at_end;
	cond_resched();
	return start(out, step);
}

static void stop(struct seq_file *out, void *last)
{
}

static const struct seq_operations steps = {
	.start = start,
	.show = show,
	.next = next,
	.stop = stop,
};

static void free_open_file(struct open_file *open)
{
	if (open->entry->release)
		open->entry->release(open->state);
	kvfree(open);
}

static int open_steps(const struct memalloc_file *entry, struct file *file)
{
	struct open_file *open =
		memalloc_alloc_uncharged(1, sizeof(*open) + entry->state_bytes);
	int err;

	if (!open)
		return -ENOMEM;
	open->entry = entry;
	err = entry->open ? entry->open(entry, open->state) : 0;
	if (!err)
		err = seq_open(file, &steps);
	if (err)
		free_open_file(open);
	else
		((struct seq_file *)file->private_data)->private = open->state;
	return err;
}

/**
 * memalloc_file_open() - open a file, and pin the module until its release
 * @entry: which file
 * @file: the open file, which the four functions below then serve
 *
 * Context: Process. May sleep.
 * Return: 0, or a negative errno.
 */
int memalloc_file_open(const struct memalloc_file *entry, struct file *file)
{
	int err;

	if ((file->f_mode & FMODE_WRITE) && !entry->write)
		return -EACCES;
	/* proc_ops has no owner field, so procfs takes no reference. */
	if (!try_module_get(THIS_MODULE))
		return -ENODEV;
	err = open_steps(entry, file);
	if (err)
		module_put(THIS_MODULE);
	return err;
}

ssize_t memalloc_file_read(struct file *file, char __user *data, size_t size,
			   loff_t *offset)
{
	ssize_t done = seq_read(file, data, size, offset);

	/*
	 * Prevent a tail call. With this frame on its stack, the buffer that seq_read()
	 * allocates is recognised as memalloc's own, and is not reported.
	 */
	barrier();
	return done;
}

ssize_t memalloc_file_write(struct file *file, const char __user *data,
			    size_t size, loff_t *offset)
{
	struct seq_file *out = file->private_data;
	int err;

	mutex_lock(&out->lock);
	err = open_file_of(out)->entry->write(out->private, data, size);
	mutex_unlock(&out->lock);
	return err ?: size;
}

long memalloc_file_ioctl(struct file *file, unsigned int command,
			 unsigned long argument)
{
	struct open_file *open = open_file_of(file->private_data);

	if (!open->entry->ioctl)
		return -ENOTTY;
	return open->entry->ioctl(open->state, command, argument);
}

int memalloc_file_release(struct inode *inode, struct file *file)
{
	free_open_file(open_file_of(file->private_data));
	seq_release(inode, file);
	/* proc_remove() waits for this call, so the module cannot go before it ends. */
	module_put(THIS_MODULE);
	return 0;
}
