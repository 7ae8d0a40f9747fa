/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Drives the module's "peak" and "io" files, and reads them into the model.
 */
#ifndef KERNEL_METER_H
#define KERNEL_METER_H

#include <stdint.h>

#include "kernel/tagged.h"
#include "model/io.h"
#include "model/peak.h"

/* Takes one batch: totals replace those in the target, records add to it. */
typedef void meter_parser(struct tagged *text, void *target);

/* The target is a struct peak, and a struct io. */
meter_parser meter_parse_peak;
meter_parser meter_parse_io;

struct meter {
	/* Set by the caller. */
	const char *name;
	meter_parser *parse;
	void *target;
	/* The sizes of the module's table and queue; 0 is its default. */
	uint64_t slots;
	uint64_t records;

	int fd;
};

/* Load the module if need be, and start. */
int meter_open(struct meter *meter);

/* Read what has been queued since the last call. */
int meter_read(struct meter *meter);

/* Stop, and read the rest. */
int meter_finish(struct meter *meter);

void meter_close(struct meter *meter);

#endif /* KERNEL_METER_H */
