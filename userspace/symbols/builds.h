/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Build ids, in hexadecimal, and the debug files that have them.
 */
#ifndef SYMBOLS_BUILDS_H
#define SYMBOLS_BUILDS_H

#include "model/profile.h"

struct names;

/* These return a build id, which the caller frees; or NULL. @module may be "kernel". */
char *builds_id_of_running(const char *module);
char *builds_id_of_file(struct names *names);

/*
 * Note a module's build id, and free @id. If two builds of one module are seen, no debug
 * file will match.
 */
void builds_note(struct profile *profile, const char *module, char *id);

struct build {
	const char *module;
	/* NULL if it is not known, and then any file of the right name will do. */
	const char *id;
	/* The kernel's release; NULL for a program or a library. */
	const char *release;
};

/* A file with lines for it, or NULL. */
struct names *builds_find(const struct build *build);

#endif /* SYMBOLS_BUILDS_H */
