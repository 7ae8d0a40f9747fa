/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * --package: records into NAME.db while a command runs, and packs NAME.tar.gz
 * at its end. The calls that take a recorder take NULL too, and do nothing.
 */
#ifndef RUN_RECORDER_H
#define RUN_RECORDER_H

#include <stdio.h>

#include "model/origin.h"

#define RECORDER_PACKAGE_SUFFIX ".tar.gz"
#define RECORDER_DATABASE_SUFFIX ".db"

struct recorder;

/*
 * @output is -o's value, or NULL. Unless @addresses, frames' addresses are
 * left out, of the text too. Fails now if the package could not be written.
 */
struct recorder *recorder_open(const char *output, const char *command,
			       bool addresses);

/* For a package about another machine: of this host, keep only the command line. */
void recorder_omit_host(struct recorder *recorder);

/* Write the package's text report here. If nothing is written, it shows the last reading. */
FILE *recorder_text(struct recorder *recorder);

int recorder_add(struct recorder *recorder, const struct profile *profile);

int recorder_add_incidents(struct recorder *recorder,
			   const struct incident *incidents, size_t count);

/* Say why nothing is tracked from now until the next recorder_add(). */
void recorder_mark_gap(struct recorder *recorder, const char *reason);

/*
 * Store a text for recording_attachment(). The browser page shows "summary".
 * "report.txt" and "report.json" replace the package's members of those names.
 */
int recorder_attach(struct recorder *recorder, const char *name,
		    const char *text);

/* The size of the database so far. */
uint64_t recorder_bytes(const struct recorder *recorder);

/* Pack the package, print its name, and free the recorder. After a failure, NAME.db stays. */
int recorder_finish(struct recorder *recorder);

/* Free without packing. NAME.db stays only if it holds something. */
void recorder_discard(struct recorder *recorder);

/* Pack a NAME.db whose writer was killed, unless it is empty. NAME.db is not removed. */
int recorder_salvage(const char *name);

#endif /* RUN_RECORDER_H */
