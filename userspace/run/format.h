/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What kmem, peak and io share: a report as text or JSON, and its file.
 */
#ifndef RUN_FORMAT_H
#define RUN_FORMAT_H

#include <stdbool.h>

#include "base/outfile.h"
#include "options/options.h"

/* The field is a bool, true for JSON. */
option_parser option_text_or_json;

/*
 * Open what -o names, unless that is the program of the @command, which may be
 * NULL or empty. Without an @output, leave the file zeroed.
 */
int format_open_output(struct outfile *file, const char *output, bool json,
		       enum audience audience, char *const *command);

/* Fails if anything written to the stream was lost. */
int format_flush(FILE *out);

#endif /* RUN_FORMAT_H */
