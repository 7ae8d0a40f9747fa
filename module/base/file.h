/* SPDX-License-Identifier: GPL-2.0 */
/* What a part of the module provides to have a file in procfs and debugfs. */
#ifndef MEMALLOC_BASE_FILE_H
#define MEMALLOC_BASE_FILE_H

#include <linux/fs.h>
#include <linux/seq_file.h>

/**
 * struct memalloc_file - one file, read through seq_file
 * @name: its name in both folders
 * @open: sets up the seq_file; the caller is root and the module is pinned
 * @write: takes one write whole, or NULL for a read-only file
 * @ioctl: serves ioctl() in procfs, or NULL
 * @release: undoes @open, the seq_file included
 */
struct memalloc_file {
	const char *name;
	int (*open)(const struct memalloc_file *entry, struct file *file);
	ssize_t (*write)(struct file *file, const char __user *data,
			 size_t size);
	long (*ioctl)(struct file *file, unsigned int command,
		      unsigned long argument);
	int (*release)(struct inode *inode, struct file *file);
};

/* The private pointer of an open file's seq_file. */
static inline void *memalloc_file_private(const struct file *file)
{
	return ((struct seq_file *)file->private_data)->private;
}

#endif /* MEMALLOC_BASE_FILE_H */
