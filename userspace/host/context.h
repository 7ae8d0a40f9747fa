/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The facts about the host that go into a package, for someone who cannot log in to it.
 */
#ifndef HOST_CONTEXT_H
#define HOST_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "model/profile.h"

#define CONTEXT_PARTS 7

struct context_part {
	/* Its name in the database, and in the archive. */
	const char *name;
	bool is_of_start;
	const char *path;
	/* Unless NULL, it rewrites the file's text. */
	char *(*edit)(char *text, size_t length);
};

extern const struct context_part context_parts[CONTEXT_PARTS];

/* The caller frees it. NULL, without a message, if the file cannot be read. */
char *context_read(const struct context_part *part);

/*
 * The reader's own command line, with @option added before its operands. The caller
 * frees it.
 */
char *context_command_with(const char *option, char *const *operands);

/* Append a word to an allocated command line, quoted if a shell needs that. */
void context_append_word(char **line, const char *word);

/* Give a profile this host's name, kernel release and machine. */
void context_name_host(struct profile *profile);

/* For the caller to free. NULL if it cannot be read. */
char *context_boot_id(void);

#endif /* HOST_CONTEXT_H */
