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

/* The same for a heap's stacks, in any order. */
void text_heap_report(FILE *out, const struct profile *profile,
		      enum order order, size_t top);

/* The same for stacks with verdicts, the likeliest leak first. */
void text_growth_report(FILE *out, const struct profile *profile, size_t top);

/* A report from a file. Its names are escaped already, unless it was tampered with. */
void text_stored(FILE *out, const char *text);

/* The parts, for other reports. One stack's block, with its trend if any: */
void text_stack(FILE *out, const struct ranking *ranking, const struct row *row,
		size_t rank);
/* Its first two lines: */
void text_title(FILE *out, size_t rank, const char *noun);
/* The beginning of one of its other lines: */
void text_label(FILE *out, const char *label);
/* One of its lines whose value is a name; none if that is NULL: */
void text_name_field(FILE *out, const char *label, const char *name);

/* One of its lines, and one whose value is a frame, or NULL: */
__printf(3, 4) void text_field(FILE *out, const char *label, const char *format,
			       ...);
void text_frame_field(FILE *out, const char *label, const struct frame *frame);
/* A line of so many pieces: */
void text_rule(FILE *out, const char *piece, int width);
/* One frame, under this form of its name, with no newline: */
void text_frame(FILE *out, const struct frame *frame, const char *symbol);
/* The indented lines under "stack_info:": */
void text_frames(FILE *out, const struct stack *stack);
/* A slab cache and its aliases, with no newline: */
void text_cache(FILE *out, const struct profile *profile, const char *cache);
/* The table of a ranking by owner: */
void text_owners(FILE *out, const struct ranking *ranking, size_t top);
/* A line for each blind spot: */
const char *text_cure_for_losses(const struct profile *profile);
void text_blind_spots(FILE *out, const struct profile *profile);
/* Backing, blind spots, losses and the closing line: */
void text_closing(FILE *out, const struct profile *profile);

/* If the workload has failed, say that it leaves the result in doubt. */
void text_failure(FILE *out, const struct profile *profile);

/* If there are blind spots, say that they leave the result in doubt. */
void text_blindness(FILE *out, const struct profile *profile);

/* The line for a scan that has found lost objects, or was incomplete; or none. */
void text_proof(FILE *out, const struct ranking *ranking, bool is_incomplete);

/* Unless @count is 0, say why so many stacks have no verdict. */
void text_unproven(FILE *out, size_t count);

/* The prefix and the escaped text as one line; nothing if @text is NULL. */
void text_line(FILE *out, const char *prefix, const char *text);

#endif /* OUTPUT_TEXT_H */
