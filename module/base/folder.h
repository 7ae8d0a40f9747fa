/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_BASE_FOLDER_H
#define MEMALLOC_BASE_FOLDER_H

#include <linux/fs.h>
#include <linux/string.h>

char *memalloc_folder_list(const char *path, unsigned int type);

#define memalloc_for_each_name(name, list) \
	for ((name) = (list); (name) && *(name); (name) += strlen(name) + 1)

#endif /* MEMALLOC_BASE_FOLDER_H */
