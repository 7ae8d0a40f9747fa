/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lets SQLite write a database in a folder that other users can write too.
 */
#ifndef STORE_VFS_H
#define STORE_VFS_H

#include "base/safe_path.h"
#include "store/sql.h"

/* Open the new, empty file at a place that stays open as long as it does. */
int vfs_open_new(struct database *database, const struct safe_path *place);

#endif /* STORE_VFS_H */
