/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the database in whatever form a recording arrived.
 */
#ifndef STORE_UNPACK_H
#define STORE_UNPACK_H

#include "store/sql.h"

/*
 * Open the file that database->name names, for reading. The caller closes the
 * database, even after a failure.
 */
int unpack_open(struct database *database);

#endif /* STORE_UNPACK_H */
