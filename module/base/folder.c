// SPDX-License-Identifier: GPL-2.0
/* Lists a folder of sysfs, for facts that the kernel tells modules nowhere else. */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "base/budget.h"
#include "base/folder.h"
#include "compat/fs.h"

/* Room for several thousand names. Any more are left out. */
#define LIST_BYTES SZ_128K

struct listing {
	struct dir_context context;
	unsigned int type;
	char *names;
	size_t used;
};

static compat_filldir_result note_name(struct dir_context *context,
				       const char *name, int length,
				       loff_t offset, u64 inode,
				       unsigned int type)
{
	struct listing *listing =
		container_of(context, struct listing, context);

	if (type == listing->type && *name != '.' &&
	    listing->used + length + 1 < LIST_BYTES) {
		memcpy(listing->names + listing->used, name, length);
		listing->used += length + 1;
	}
	return COMPAT_FILLDIR_CONTINUE;
}

/**
 * memalloc_folder_list() - get the names of a folder's entries of one type
 * @path: the folder
 * @type: DT_DIR or DT_LNK
 *
 * Context: Process. Sleeps.
 * Return: The names, each with its NUL and then an empty one, to kvfree(); or
 * NULL for want of memory. A folder that the caller cannot see is empty.
 */
char *memalloc_folder_list(const char *path, unsigned int type)
{
	struct listing listing = {
		.context.actor = note_name,
		.type = type,
		.names = memalloc_alloc_uncharged(LIST_BYTES, 1),
	};
	struct file *folder;

	if (!listing.names)
		return NULL;
	folder = filp_open(path, O_RDONLY | O_DIRECTORY, 0);
	if (!IS_ERR(folder)) {
		iterate_dir(folder, &listing.context);
		filp_close(folder, NULL);
	}
	return listing.names;
}
