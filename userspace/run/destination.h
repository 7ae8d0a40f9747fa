/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where report and diff write: the file that -o names, or standard output.
 */
#ifndef RUN_DESTINATION_H
#define RUN_DESTINATION_H

#include "base/outfile.h"

struct destination {
	FILE *stream;
	struct outfile file;
};

/*
 * @output is -o's value or NULL; in a folder, the file gets @suffix. None of
 * the @inputs, which end with NULL, may be replaced.
 */
int destination_open(struct destination *destination, const char *output,
		     const char *suffix, enum audience audience,
		     char *const *inputs);

/* As outfile_spare(), for a recording and the files that SQLite keeps by it. */
int destination_spare(struct outfile *file, const char *recording);

/* Put the file in place unless @err. Returns the exit status. */
int destination_close(struct destination *destination, int err);

#endif /* RUN_DESTINATION_H */
