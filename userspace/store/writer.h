/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes a profile's readings into a new database, one transaction each.
 */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "model/profile.h"

struct writer;

/* Never replaces a file. Addresses are kept only if asked for. @command must last. */
struct writer *writer_open(const char *path, const char *command,
			   bool addresses);

/*
 * Store what changed since the last call. @gap is NULL, or says why nothing
 * was tracked for a while before this reading. After one failure every call
 * fails, and the file holds what came before it.
 */
int writer_add(struct writer *writer, const struct profile *profile,
	       const char *gap);

/* Store all or none of them, as having come after the latest reading. */
int writer_add_incidents(struct writer *writer,
			 const struct incident *incidents, size_t count);

/* Keep a text under a name, in place of any earlier one. */
int writer_attach(struct writer *writer, const char *name, const char *text);

/* Whether no interval and no attachment has been stored. */
bool writer_is_empty(const struct writer *writer);

/* Free the writer. If @complete, first note that the run came to its end. */
int writer_close(struct writer *writer, bool complete);

#endif /* STORE_WRITER_H */
