/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Drives the module's "peak" and "io" files, and reads them into the model.
 */
#ifndef KERNEL_WATCH_H
#define KERNEL_WATCH_H

#include <stdint.h>

#include "kernel/tagged.h"
#include "model/io.h"
#include "model/peak.h"

/* Takes one batch: totals replace those in the target, records add to it. */
typedef void watch_parser(struct tagged *text, void *target);

/* The target is a struct peak, and a struct io. */
watch_parser watch_parse_peak;
watch_parser watch_parse_io;

struct watch {
	/* Set by the caller. */
	const char *name;
	watch_parser *parse;
	void *target;
	/* The sizes of the module's table and queue; 0 is its default. */
	uint64_t slots;
	uint64_t records;

	int fd;
};

/* Load the module if need be, and start. */
int watch_open(struct watch *watch);

/* Read what has been queued since the last call. */
int watch_read(struct watch *watch);

/* Stop, and read the rest. */
int watch_finish(struct watch *watch);

void watch_close(struct watch *watch);

#endif /* KERNEL_WATCH_H */
