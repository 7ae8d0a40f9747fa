// SPDX-License-Identifier: GPL-2.0
/* Writes the files for programs: their first line, and their escaped fields. */
#include <memalloc/abi.h>

#include "base/tagged.h"
#include "base/text.h"

/* Context: Process. Starts a file's first line. */
void memalloc_tagged_begin(struct seq_file *out, const char *tag)
{
	seq_printf(out, "%s abi=%d.%d", tag, MEMALLOC_ABI_MAJOR,
		   MEMALLOC_ABI_MINOR);
}

/* Context: Process. Writes " key=value", with the value escaped. */
void memalloc_tagged_text(struct seq_file *out, const char *key,
			  const char *value)
{
	seq_putc(out, ' ');
	seq_puts(out, key);
	seq_putc(out, '=');
	memalloc_text_word(out, value);
}

/* Context: Process. Writes the fields that name a frame. */
void memalloc_tagged_symbol(struct seq_file *out,
			    const struct memalloc_symbol *symbol)
{
	memalloc_tagged_text(out, "symbol", symbol->name);
	seq_printf(out, " offset=0x%x", symbol->offset);
	memalloc_tagged_text(out, "module", memalloc_symbol_module(symbol));
	seq_puts(out, symbol->unloaded ? " unloaded=1" : " unloaded=0");
}
