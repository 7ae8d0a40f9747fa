/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_FILES_H
#define MEMALLOC_FILES_H

#include <linux/types.h>

bool memalloc_files_locked_down(void);
int memalloc_files_create(void);
void memalloc_files_remove(void);

#endif /* MEMALLOC_FILES_H */
