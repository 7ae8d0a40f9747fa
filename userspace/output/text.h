/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The report for people. Scripts read it too, so its layout is fixed.
 */
#ifndef OUTPUT_TEXT_H
#define OUTPUT_TEXT_H

#include "base/log.h"
#include "model/ranking.h"

/* "Memory Allocate Summary Report-N", the profile's time, and a rule. */
void text_heading(FILE *out, const struct profile *profile,
		  unsigned int number);

/* From "Top N stacks" to the closing line. A top of 0 is every row. */
void text_report(FILE *out, const struct profile *profile,
		 enum grouping grouping, size_t top);

/* The parts, for other reports. One stack's block, with its trend if any: */
void text_stack(FILE *out, const struct ranking *ranking, const struct row *row,
		size_t rank);
/* Its first two lines: */
void text_stack_title(FILE *out, size_t rank);
/* One of its lines, and one whose value is a frame, or NULL: */
__printf(3, 4) void text_field(FILE *out, const char *label, const char *format,
			       ...);
void text_frame_field(FILE *out, const char *label, const struct frame *frame);
/* A line of so many pieces: */
void text_rule(FILE *out, const char *piece, int width);
/* The indented lines under "stack_info:": */
void text_frames(FILE *out, const struct stack *stack);
/* A slab cache and its aliases, with no newline: */
void text_cache(FILE *out, const struct profile *profile, const char *cache);
/* The table of a ranking by owner: */
void text_owners(FILE *out, const struct ranking *ranking, size_t top);
/* A line for each blind spot: */
void text_blind_spots(FILE *out, const struct profile *profile);
/* Backing, blind spots, losses and the closing line: */
void text_closing(FILE *out, const struct profile *profile);

/* Unless @count is 0, say why so many stacks have no verdict. */
void text_unproven(FILE *out, size_t count);

#endif /* OUTPUT_TEXT_H */
