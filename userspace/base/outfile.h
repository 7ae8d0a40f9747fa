/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An output file that appears whole or not at all.
 */
#ifndef BASE_OUTFILE_H
#define BASE_OUTFILE_H

#include <stdio.h>
#include <sys/types.h>

#include "base/safe_path.h"

/* Who may read a file. One that may contain kernel addresses is for its owner only. */
enum audience {
	AUDIENCE_OWNER,
	AUDIENCE_ALL,
};

struct outfile {
	FILE *stream;
	char *path;
	struct safe_path target;
	/* The temporary name that it has until it is renamed. NULL for a device or a pipe. */
	char *temporary;
	/* The length at the last checkpoint. */
	off_t whole_length;
};

/*
 * The file that -o means: the path itself or, for a folder or NULL,
 * memalloc-DATE-TIME with this suffix in it. The caller frees it.
 */
char *outfile_name(const char *path, const char *suffix);

/* Fails at once if the path is not writable, so that a long run does not end in an error. */
int outfile_open_for(struct outfile *file, const char *path,
		     enum audience audience);

static inline int outfile_open(struct outfile *file, const char *path)
{
	return outfile_open_for(file, path, AUDIENCE_OWNER);
}

/*
 * Fail, and discard the outfile, if it would overwrite the file @input, which may be
 * NULL. A zeroed outfile stands for standard output.
 */
int outfile_protect(struct outfile *file, const char *input);

/* The same for the program of a command, which may be NULL or empty. */
int outfile_protect_program(struct outfile *file, char *const *command);

/* Rename the file to its final name. If any write failed, the old file stays. */
int outfile_commit(struct outfile *file);

/*
 * Publish what has been written so far, and keep the file open. If a later write fails,
 * the file is truncated to this length. On failure the outfile is discarded.
 */
int outfile_checkpoint(struct outfile *file);

/* Safe on a zeroed or committed outfile too. */
void outfile_discard(struct outfile *file);

#endif /* BASE_OUTFILE_H */
