// SPDX-License-Identifier: GPL-2.0
/* Puts one table of files in procfs and debugfs, and guards who opens them. */
#include <linux/capability.h>
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/security.h>
#include <memalloc/abi.h>

#include "base/file.h"
#include "compat/fs.h"
#include "control/control.h"
#include "files.h"
#include "heap/heap.h"
#include "meters/io/io.h"
#include "meters/peak/peak.h"
#include "reports/reports.h"

static const struct memalloc_file *const files[] = {
	&memalloc_top_file,	 &memalloc_status_file,
	&memalloc_control_file,	 &memalloc_modules_file,
	&memalloc_caches_file,	 &memalloc_cgroups_file,
	&memalloc_commands_file, &memalloc_slab_file,
	&memalloc_pages_file,	 &memalloc_allocations_file,
	&memalloc_session_file,	 &memalloc_snapshot_file,
	&memalloc_layout_file,	 &memalloc_records_file,
#ifdef MEMALLOC_PEAK
	&memalloc_peak_file,
#endif
#ifdef MEMALLOC_IO
	&memalloc_io_file,
#endif
#ifdef MEMALLOC_HEAP
	&memalloc_heap_file,
#endif
};

static struct proc_dir_entry *proc_folder;
static struct dentry *debugfs_folder;

/**
 * memalloc_files_locked_down() - whether the kernel keeps its secrets from root
 *
 * Nothing stops a module under confidentiality lockdown, but the reports would
 * show what that mode hides.
 *
 * Context: Process.
 * Return: true under confidentiality lockdown.
 */
bool memalloc_files_locked_down(void)
{
	return security_locked_down(LOCKDOWN_KPROBES);
}

static int open_entry(const struct memalloc_file *entry, struct file *file)
{
	/* The lockdown level can rise after loading. */
	if (!capable(CAP_SYS_ADMIN) || memalloc_files_locked_down())
		return -EPERM;
	if ((file->f_mode & FMODE_WRITE) && !entry->write)
		return -EACCES;
	return entry->open(entry, file);
}

static ssize_t read_entry(struct file *file, char __user *data, size_t size,
			  loff_t *offset)
{
	ssize_t done = seq_read(file, data, size, offset);

	/* No tail call: this frame marks the seq_file's buffer as our own. */
	barrier();
	return done;
}

static const struct memalloc_file *proc_entry(const struct inode *inode)
{
	return compat_proc_data(inode);
}

static int proc_open(struct inode *inode, struct file *file)
{
	int err;

	/* proc_ops has no owner. */
	if (!try_module_get(THIS_MODULE))
		return -ENODEV;
	err = open_entry(proc_entry(inode), file);
	if (err)
		module_put(THIS_MODULE);
	return err;
}

static ssize_t proc_write(struct file *file, const char __user *data,
			  size_t size, loff_t *offset)
{
	return proc_entry(file_inode(file))->write(file, data, size);
}

static long proc_ioctl(struct file *file, unsigned int command,
		       unsigned long argument)
{
	const struct memalloc_file *entry = proc_entry(file_inode(file));

	return entry->ioctl ? entry->ioctl(file, command, argument) : -ENOTTY;
}

static int proc_release(struct inode *inode, struct file *file)
{
	int err = proc_entry(inode)->release(inode, file);

	/* proc_remove() waits for this call, so the text outlives it. */
	module_put(THIS_MODULE);
	return err;
}

static const struct proc_ops proc_operations = {
	.proc_open = proc_open,
	.proc_read = read_entry,
	.proc_write = proc_write,
	.proc_ioctl = proc_ioctl,
	.proc_lseek = seq_lseek,
	.proc_release = proc_release,
};

static const struct memalloc_file *debugfs_entry(const struct inode *inode)
{
	return inode->i_private;
}

static int debugfs_open(struct inode *inode, struct file *file)
{
	return open_entry(debugfs_entry(inode), file);
}

static ssize_t debugfs_write(struct file *file, const char __user *data,
			     size_t size, loff_t *offset)
{
	return debugfs_entry(file_inode(file))->write(file, data, size);
}

static int debugfs_release(struct inode *inode, struct file *file)
{
	return debugfs_entry(inode)->release(inode, file);
}

static const struct file_operations debugfs_operations = {
	.owner = THIS_MODULE,
	.open = debugfs_open,
	.read = read_entry,
	.write = debugfs_write,
	.llseek = seq_lseek,
	.release = debugfs_release,
};

static int create_entry(const struct memalloc_file *entry)
{
	umode_t mode = entry->write ? 0600 : 0400;
	void *data = (void *)entry;

	if (!proc_create_data(entry->name, mode, proc_folder, &proc_operations,
			      data))
		return -ENOMEM;
	/* debugfs is a convenience: a kernel may lack or refuse it. */
	debugfs_create_file(entry->name, mode, debugfs_folder, data,
			    &debugfs_operations);
	return 0;
}

/**
 * memalloc_files_create() - make both folders and their files
 *
 * Context: Process.
 * Return: 0, or -ENOMEM with nothing left behind.
 */
int memalloc_files_create(void)
{
	int err = 0;
	size_t i;

	proc_folder = proc_mkdir_mode(MEMALLOC_NAME, 0500, NULL);
	if (!proc_folder)
		return -ENOMEM;
	debugfs_folder = debugfs_create_dir(MEMALLOC_NAME, NULL);

	for (i = 0; !err && i < ARRAY_SIZE(files); i++)
		err = create_entry(files[i]);
	for (i = 0; !err && i < MEMALLOC_SETTING_COUNT; i++)
		err = create_entry(memalloc_setting_file(i));
	if (err)
		memalloc_files_remove();
	return err;
}

/**
 * memalloc_files_remove() - remove both folders
 *
 * Context: Process. Waits for calls in progress.
 */
void memalloc_files_remove(void)
{
	debugfs_remove_recursive(debugfs_folder);
	proc_remove(proc_folder);
}
