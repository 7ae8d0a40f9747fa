/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a package keeps of its host, for someone who cannot log in to it.
 */
#ifndef HOST_CONTEXT_H
#define HOST_CONTEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "model/profile.h"

#define CONTEXT_PARTS 7

struct context_part {
	/* Of its attachment, and of its member. */
	const char *name;
	bool is_of_start;
	const char *path;
	/* Unless NULL, it rewrites the file's text. */
	char *(*edit)(char *text, size_t length);
};

extern const struct context_part context_parts[CONTEXT_PARTS];

/* To be freed. NULL, quietly, if this host or this user has no such file. */
char *context_read(const struct context_part *part);

/* To be freed: this command as a shell takes it, with one more option before its operands. */
char *context_command_with(const char *option, char *const *operands);

/* Lengthen an allocated command line by one word, quoted if a shell needs that. */
void context_append_word(char **line, const char *word);

/* Give a profile this host's name, kernel release and machine. */
void context_name_host(struct profile *profile);

/* For the caller to free. NULL if it cannot be read. */
char *context_boot_id(void);

#endif /* HOST_CONTEXT_H */
