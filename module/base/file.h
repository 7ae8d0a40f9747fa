/* SPDX-License-Identifier: GPL-2.0 */
/* What a part of the module provides to have a file in procfs and debugfs. */
#ifndef MEMALLOC_BASE_FILE_H
#define MEMALLOC_BASE_FILE_H

#include <linux/fs.h>
#include <linux/seq_file.h>

/**
 * struct memalloc_file - one file, whose text is written in numbered steps
 * @name: its name in both folders
 * @state_bytes: each open gets this much zeroed memory, which the callbacks get as
 *	@state, and @show as the seq_file's private pointer
 * @counts_rows: the text closes with "end rows=N", so that a reader can tell
 *	whether it has read all of it
 * @open: optional; the caller is root
 * @find: moves to a step: 0, the present one or the next. Returns whether the
 *	file has that step, or a negative errno. Without it, there is one step
 * @show: writes a step's lines, if any. It is repeated if the buffer overflows
 * @write: takes one whole write, and returns 0 or a negative errno; or NULL
 * @ioctl: serves ioctl() in procfs; or NULL
 * @release: optional; it is also called when @open has failed
 *
 * All run in process context, and may sleep. The seq_file's mutex serializes
 * @find, @show and @write.
 */
struct memalloc_file {
	const char *name;
	size_t state_bytes;
	bool counts_rows;
	int (*open)(const struct memalloc_file *entry, void *state);
	int (*find)(void *state, loff_t step);
	void (*show)(struct seq_file *out, loff_t step);
	int (*write)(void *state, const char __user *data, size_t size);
	long (*ioctl)(void *state, unsigned int command,
		      unsigned long argument);
	void (*release)(void *state);
};

int memalloc_file_open(const struct memalloc_file *entry, struct file *file);
ssize_t memalloc_file_read(struct file *file, char __user *data, size_t size,
			   loff_t *offset);
ssize_t memalloc_file_write(struct file *file, const char __user *data,
			    size_t size, loff_t *offset);
long memalloc_file_ioctl(struct file *file, unsigned int command,
			 unsigned long argument);
int memalloc_file_release(struct inode *inode, struct file *file);

#endif /* MEMALLOC_BASE_FILE_H */
