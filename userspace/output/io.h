/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The report of "memalloc io".
 */
#ifndef OUTPUT_IO_H
#define OUTPUT_IO_H

#include <stdio.h>

#include "model/io.h"

/* One line for each completion. */
void io_print_events(FILE *out, const struct io *io);

/* The table of traffic, and what memory pressure had to do with it. */
void io_print_text(FILE *out, const struct io *io);

int io_print_json(FILE *out, const struct io *io, bool with_events);

#endif /* OUTPUT_IO_H */
