/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An output file that appears whole or not at all.
 */
#ifndef BASE_OUTFILE_H
#define BASE_OUTFILE_H

#include <stdio.h>
#include <sys/types.h>

#include "base/place.h"

/* Who may read a file. Whatever can hold an address is private. */
enum audience {
	AUDIENCE_OWNER,
	AUDIENCE_ALL,
};

struct outfile {
	FILE *stream;
	char *path;
	struct place place;
	/* Its name in the place's folder so far. NULL for a device or a pipe. */
	char *temporary;
	/* After a checkpoint: how much of the file is known to be whole. */
	off_t whole_length;
};

/*
 * The file that -o means: the path itself or, for a folder or NULL,
 * memalloc-DATE-TIME with this suffix in it. The caller frees it.
 */
char *outfile_name(const char *path, const char *suffix);

/* Fails now if the file could not be put in place later. */
int outfile_open_for(struct outfile *file, const char *path,
		     enum audience audience);

static inline int outfile_open(struct outfile *file, const char *path)
{
	return outfile_open_for(file, path, AUDIENCE_OWNER);
}

/*
 * Refuse, and discard the outfile, if it would replace this input, which may
 * be NULL. A zeroed outfile stands for standard output.
 */
int outfile_spare(struct outfile *file, const char *input);

/* The same for the program of a command, which may be NULL or empty. */
int outfile_spare_program(struct outfile *file, char *const *command);

/* Put the file in place. If any write failed, the old one stays. */
int outfile_commit(struct outfile *file);

/*
 * Put what has been written in place, and go on appending. If a later write
 * fails, the file is cut back to here. On failure the outfile is discarded.
 */
int outfile_checkpoint(struct outfile *file);

/* Safe on a zeroed or committed outfile too. */
void outfile_discard(struct outfile *file);

#endif /* BASE_OUTFILE_H */
