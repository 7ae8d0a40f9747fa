/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Opens a database whose writer was killed in the middle of a commit.
 */
#ifndef STORE_RECOVER_H
#define STORE_RECOVER_H

#include <stdio.h>

#include "store/sql.h"

/*
 * Replace the open database with a private copy that is rolled back to its
 * last whole interval. The user's files are left as they are. The caller closes
 * *@copy, the only way left to the copy's bytes.
 */
int recover_database(struct database *database, FILE **copy);

#endif /* STORE_RECOVER_H */
