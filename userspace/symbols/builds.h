/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Build ids, in hexadecimal, and the debug files that have them.
 */
#ifndef SYMBOLS_BUILDS_H
#define SYMBOLS_BUILDS_H

#include "model/profile.h"

struct names;

/* Each is to be freed, or is NULL. @module may be "kernel". */
char *builds_id_of_running(const char *module);
char *builds_id_of_file(struct names *names);

/* It takes the id. Two builds of one name leave it with an id that fits no file. */
void builds_note(struct profile *profile, const char *module, char *id);

struct build {
	const char *module;
	/* NULL if it is not known, and then any file of the right name will do. */
	const char *id;
	/* Of the kernel; NULL for a program or a library. */
	const char *release;
};

/* A file with lines for it, or NULL. */
struct names *builds_find(const struct build *build);

#endif /* SYMBOLS_BUILDS_H */
