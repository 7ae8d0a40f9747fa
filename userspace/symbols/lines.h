/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gives frames their files, lines and inlined functions.
 */
#ifndef SYMBOLS_LINES_H
#define SYMBOLS_LINES_H

#include "model/ranking.h"

struct lines;

/*
 * With @asked, for --source, it warns of missing debug files, and looks for those of
 * programs too.
 */
struct lines *lines_open(bool asked);
void lines_close(struct lines *lines);

/* What one frame becomes: its inlined functions, and then itself. Free the frames. */
struct resolved_frames {
	struct frame *frames;
	size_t count;
};

/* With no @lines, the frame stays as it is. */
struct resolved_frames
lines_resolve(struct lines *lines, struct profile *profile, struct frame frame);

/* Add lines to the stacks. Frames that cannot be resolved stay as they are. */
void lines_add(struct lines *lines, struct profile *profile,
	       struct stack *const *stacks, size_t count);

/*
 * The same for the first rows, unless @lines is NULL. Returns the module of the first
 * culprit that is still without a line, or NULL.
 */
const char *lines_add_rows(struct lines *lines, struct profile *profile,
			   const struct ranking *ranking, size_t rows);

#endif /* SYMBOLS_LINES_H */
