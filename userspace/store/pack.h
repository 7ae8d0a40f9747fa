/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes files into a tar.gz.
 */
#ifndef STORE_PACK_H
#define STORE_PACK_H

#include <stddef.h>
#include <stdio.h>

struct member {
	const char *name;
	/* A regular file, packed from its start; or a text. Neither leaves it out. */
	FILE *contents;
	char *text;
};

/* Exits now, rather than after a long recording, if libarchive is missing. */
void pack_prepare(void);

/* The package appears whole or not at all. */
int pack_write(const char *path, const struct member *members, size_t count);

#endif /* STORE_PACK_H */
