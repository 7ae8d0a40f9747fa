/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the files for programs. docs/interface.md has their grammar. */
#ifndef MEMALLOC_BASE_TAGGED_H
#define MEMALLOC_BASE_TAGGED_H

#include <linux/seq_file.h>

#include "base/symbol.h"

/**
 * struct memalloc_tagged - begins the private data of a file of tagged lines
 * @find: goes to a step, which is 0, the present one or the next. Returns
 *	whether the file has that step, or a negative errno
 * @show: writes the step's lines, if any; repeated when the buffer is full
 * @step: the present one
 * @rows: the lines before it
 * @lines: its own
 * @at_end: it is the "end" line, which the writer adds
 * @done: that has been written
 *
 * The seq_file's lock guards it.
 */
struct memalloc_tagged {
	int (*find)(void *file, loff_t step);
	void (*show)(struct seq_file *out, loff_t step);
	loff_t step;
	u64 rows;
	unsigned int lines;
	bool at_end;
	bool done;
};

extern const struct seq_operations memalloc_tagged_operations;

void memalloc_tagged_begin(struct seq_file *out, const char *tag);
void memalloc_tagged_text(struct seq_file *out, const char *key,
			  const char *value);
void memalloc_tagged_symbol(struct seq_file *out,
			    const struct memalloc_symbol *symbol);

#endif /* MEMALLOC_BASE_TAGGED_H */
