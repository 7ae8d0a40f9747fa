// SPDX-License-Identifier: GPL-2.0
/* Writes the files for programs: their version, names and count of rows. */
#include <linux/sched.h>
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
	seq_printf(out, " %s=", key);
	memalloc_text_word(out, value);
}

/* Context: Process. Writes the fields that name a frame. */
void memalloc_tagged_symbol(struct seq_file *out,
			    const struct memalloc_symbol *symbol)
{
	memalloc_tagged_text(out, "symbol", symbol->name);
	seq_printf(out, " offset=0x%x", symbol->offset);
	memalloc_tagged_text(out, "module", memalloc_symbol_module(symbol));
	seq_printf(out, " unloaded=%d", symbol->unloaded);
}

/* seq_file either resumes where it left off, or goes back to the start. */
static void *start(struct seq_file *out, loff_t *step)
{
	struct memalloc_tagged *file = out->private;
	int found;

	if (!*step) {
		file->rows = 0;
		file->done = false;
	}
	if (file->done)
		return NULL;
	found = file->find(file, *step);
	if (found < 0)
		return ERR_PTR(found);
	file->step = *step;
	file->at_end = !found;
	return file;
}

static int show(struct seq_file *out, void *item)
{
	struct memalloc_tagged *file = item;
	size_t written = out->count;

	if (file->at_end)
		seq_printf(out, "end rows=%llu\n", file->rows);
	else
		file->show(out, file->step);

	/* After an overflow the buffer's end is stale, but the step is redone. */
	file->lines = 0;
	for (; !seq_has_overflowed(out) && written < out->count; written++)
		file->lines += out->buf[written] == '\n';
	return 0;
}

static void *next(struct seq_file *out, void *item, loff_t *step)
{
	struct memalloc_tagged *file = item;

	++*step;
	file->rows += file->lines;
	file->done = file->at_end;
	cond_resched();
	return start(out, step);
}

static void stop(struct seq_file *out, void *item)
{
}

const struct seq_operations memalloc_tagged_operations = {
	.start = start,
	.show = show,
	.next = next,
	.stop = stop,
};
