/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The report for people. Scripts read it too, so its layout is fixed.
 */
#ifndef OUTPUT_TEXT_H
#define OUTPUT_TEXT_H

#include "base/alloc.h"
#include "model/origin.h"
#include "model/ranking.h"
#include "output/names.h"
#include "symbols/lines.h"

struct text_view {
	enum grouping grouping;
	enum order order;
	/* 0 is every row. */
	size_t top;
	/* Unless NULL, it gives the frames that are shown their files and lines. */
	struct lines *lines;
};

/* A line for the machine and the time; more for filters, gaps and the like. */
void text_origin(FILE *out, const char *label, const struct profile *profile,
		 const struct origin *origin);

/* Each prints nothing unless the service has recorded it. A @top of 0 is every row. */
void text_incidents(FILE *out, const struct profile *profile);
void text_host(FILE *out, const struct profile *profile, size_t top);

/* "Memory Allocate Summary Report-N", the profile's time, and a rule. */
void text_heading(FILE *out, const struct profile *profile,
		  unsigned int number);

/* From "Top N stacks" to the closing line. */
void text_report(FILE *out, struct profile *profile, struct text_view view);

/* A text that is escaped already, unless it was tampered with. It may keep these bytes. */
void text_stored(FILE *out, const char *text, const char *kept);

/* The parts, for other reports. The blocks of the first stacks: */
void text_stacks(FILE *out, struct profile *profile,
		 const struct ranking *ranking, size_t count,
		 struct lines *lines);
/* A block's first two lines: */
void text_title(FILE *out, size_t rank, const char *noun);
/* One of its other lines, whose value is escaped: */
__printf(3, 4) void text_field(FILE *out, const char *label, const char *format,
			       ...);
/* One whose value is a frame, or NULL: */
void text_frame_field(FILE *out, const char *label, const struct frame *frame);
/* "stack_info:", or another title, and the frames under it: */
void text_frames(FILE *out, const char *title, const struct stack *stack);
/* A line of so many pieces: */
void text_rule(FILE *out, const char *piece, int width);
/* Any line, escaped: */
__printf(2, 3) void text_line(FILE *out, const char *format, ...);
/* The table of a ranking by owner: */
void text_owners(FILE *out, const struct ranking *ranking, size_t top);
/* A line for each blind spot: */
void text_blind_spots(FILE *out, const struct profile *profile);
/* Backing, blind spots, losses and the closing line: */
void text_closing(FILE *out, const struct profile *profile);

#endif /* OUTPUT_TEXT_H */
