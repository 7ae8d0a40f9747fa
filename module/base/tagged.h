/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the files for programs. docs/interface.md has their grammar. */
#ifndef MEMALLOC_BASE_TAGGED_H
#define MEMALLOC_BASE_TAGGED_H

#include <linux/seq_file.h>

#include "base/symbol.h"

void memalloc_tagged_begin(struct seq_file *out, const char *tag);
void memalloc_tagged_text(struct seq_file *out, const char *key,
			  const char *value);
void memalloc_tagged_symbol(struct seq_file *out,
			    const struct memalloc_symbol *symbol);

#endif /* MEMALLOC_BASE_TAGGED_H */
