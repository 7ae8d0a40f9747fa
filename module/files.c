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
#include "meters/meter.h"
#include "reports/reports.h"

static const struct memalloc_file *const files[] = {
	&memalloc_top_file,	   &memalloc_status_file,
	&memalloc_control_file,	   &memalloc_modules_file,
	&memalloc_caches_file,	   &memalloc_cgroups_file,
	&memalloc_commands_file,   &memalloc_slab_file,
	&memalloc_pages_file,	   &memalloc_allocations_file,
	&memalloc_session_file,	   &memalloc_snapshot_file,
	&memalloc_layout_file,	   &memalloc_records_file,
#ifdef MEMALLOC_PEAK
	&memalloc_peak_meter.file,
#endif
#ifdef MEMALLOC_IO
	&memalloc_io_meter.file,
#endif
#ifdef MEMALLOC_HEAP
	&memalloc_heap_file,
#endif
};

static struct proc_dir_entry *proc_folder;
static struct dentry *debugfs_folder;

/**
 * memalloc_files_locked_down() - whether lockdown hides kernel memory from root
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
	return memalloc_file_open(entry, file);
}

static int proc_open(struct inode *inode, struct file *file)
{
	return open_entry(compat_proc_data(inode), file);
}

static const struct proc_ops proc_operations = {
	.proc_open = proc_open,
	.proc_read = memalloc_file_read,
	.proc_write = memalloc_file_write,
	.proc_ioctl = memalloc_file_ioctl,
	.proc_lseek = seq_lseek,
	.proc_release = memalloc_file_release,
};

static int debugfs_open(struct inode *inode, struct file *file)
{
	return open_entry(inode->i_private, file);
}

static const struct file_operations debugfs_operations = {
	.owner = THIS_MODULE,
	.open = debugfs_open,
	.read = memalloc_file_read,
	.write = memalloc_file_write,
	.llseek = seq_lseek,
	.release = memalloc_file_release,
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
