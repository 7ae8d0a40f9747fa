/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A temporary copy of a database, which is gone however the reader ends.
 */
#ifndef STORE_SCRATCH_H
#define STORE_SCRATCH_H

#include <stdio.h>

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is none. */
struct scratch {
	FILE *stream;
	char *path;
	bool named;
};

/* The folder for large temporary files. */
const char *scratch_folder(void);

/* Unlike the rest of the reader, these two log nothing and set errno. */
int scratch_create(struct scratch *scratch, uint64_t bytes);
/* Put the file at scratch->path, for SQLite to open. */
int scratch_give_name(struct scratch *scratch);

void scratch_remove(struct scratch *scratch);

#endif /* STORE_SCRATCH_H */
