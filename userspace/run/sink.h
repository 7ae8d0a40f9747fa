/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where every command's report goes: standard output, a file, or a package.
 */
#ifndef RUN_SINK_H
#define RUN_SINK_H

#include "base/outfile.h"
#include "output/export.h"
#include "run/recorder.h"

struct sink_options {
	/* -o: a file, a folder, or the package's name. */
	const char *output;
	enum format_id format;
	bool package;
	/* Keep frames' addresses in the package. */
	bool addresses;
	/* Standard output gets the report as well as the file or package. */
	bool echoes;
	/* The report never holds an address, whatever its format. */
	bool is_public;
};

struct sink {
	struct sink_options options;
	/* Write the report here. */
	FILE *out;
	struct outfile file;
	/* NULL without --package. */
	struct recorder *recorder;
	bool pipe_closed;
	/* With @echoes: a buffer of what was written since the last flush. */
	char *held;
	size_t held_length;
	/* From sink_keep_verdict(). */
	char *verdict;
};

/*
 * Fails at once if the output is not writable, or would overwrite one of @recordings.
 * That list ends with NULL, or is NULL. Call sink_close() after a failure too.
 */
int sink_open(struct sink *sink, const struct sink_options *options,
	      const char *command, char *const *recordings);

/*
 * Write the buffered report to all outputs. With @keep, the output file replaces any old
 * one now, and not only at the close.
 */
int sink_flush(struct sink *sink, bool keep);

/* Keep what has been written since the last flush as the verdict. */
void sink_keep_verdict(struct sink *sink);

/* Send the text since the last flush to the package only, and not to the other outputs. */
void sink_divert_text(struct sink *sink);

/* Whether standard output gets JSON, so that a workload must not write to it. */
bool sink_needs_stdout(const struct sink *sink);

/* Unless @err, complete the outputs. Returns nonzero after any failure. */
int sink_close(struct sink *sink, int err);

#endif /* RUN_SINK_H */
