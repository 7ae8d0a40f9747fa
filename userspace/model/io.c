// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sums and orders block traffic, and puts its letters into words.
 */
#include <string.h>

#include "base/alloc.h"
#include "model/io.h"

struct meaning {
	const char *letters;
	const char *words;
};

/* Longer codes come before their prefixes, as the first match wins. */
static const struct meaning operations[] = {
	{ "R", "read" },	 { "WZ", "write zeroes" },
	{ "W", "write" },	 { "DE", "secure erase" },
	{ "D", "discard" },	 { "F", "cache flush" },
	{ "ZA", "zone append" }, { "ZRA", "reset of all zones" },
	{ "ZR", "zone reset" },	 { "ZF", "zone finish" },
	{ "ZO", "zone open" },	 { "ZC", "zone close" },
	{ "N", "other" },	 {},
};

static const struct meaning modifiers[] = {
	{ "F", "forced to media" }, { "A", "readahead" },
	{ "S", "synchronous" },	    { "M", "metadata" },
	{ "U", "atomic" },	    {},
};

/* Steps over the letters that it knows. Returns NULL if there are none. */
static const char *take(const struct meaning *meanings, const char **rwbs)
{
	for (const struct meaning *m = meanings; m->letters; m++) {
		if (!strncmp(*rwbs, m->letters, strlen(m->letters))) {
			*rwbs += strlen(m->letters);
			return m->words;
		}
	}
	return NULL;
}

char *io_explain(const char *rwbs)
{
	/* An F before an operation asks for a flush first. Alone, it is one. */
	bool flush_first = rwbs[0] == 'F' && rwbs[1] &&
			   strchr("RWDFZN", rwbs[1]);
	const char *words;
	char *text = NULL;

	if (flush_first && *++rwbs != 'F')
		alloc_append(&text, "cache flush, then ");
	words = take(operations, &rwbs);
	alloc_append(&text, "%s", words ?: "unknown");
	while (words && *rwbs) {
		words = take(modifiers, &rwbs);
		alloc_append(&text, ", %s", words ?: "unknown flag");
	}
	return text;
}

static void add(struct io_counts *sum, const struct io_counts *counts)
{
	sum->requests += counts->requests;
	sum->bytes += counts->bytes;
	sum->errors += counts->errors;
}

struct io_totals io_totals(const struct io *io)
{
	struct io_totals totals = {};

	for (size_t i = 0; i < io->row_count; i++) {
		const struct io_row *row = &io->rows[i];
		bool is_read = row->kind.rwbs[0] == 'R';

		add(&totals.all, &row->counts);
		if (row->kind.swap)
			add(is_read ? &totals.swap_in : &totals.swap_out,
			    &row->counts);
		if (row->kind.reclaim)
			add(&totals.reclaim, &row->counts);
	}
	return totals;
}

static int compare_rows(const void *first, const void *second)
{
	const struct io_kind *a = &((const struct io_row *)first)->kind;
	const struct io_kind *b = &((const struct io_row *)second)->kind;

	if (a->major != b->major)
		return a->major < b->major ? -1 : 1;
	if (a->minor != b->minor)
		return a->minor < b->minor ? -1 : 1;
	if (a->swap != b->swap)
		return a->swap - b->swap;
	if (a->reclaim != b->reclaim)
		return a->reclaim - b->reclaim;
	return strcmp(a->rwbs, b->rwbs);
}

void io_sort(struct io *io)
{
	if (io->rows)
		qsort(io->rows, io->row_count, sizeof(*io->rows), compare_rows);
}

void io_forget_events(struct io *io)
{
	free(io->events);
	io->events = NULL;
	io->event_count = 0;
}

void io_clear(struct io *io)
{
	free(io->rows);
	free(io->events);
	*io = (struct io){};
}
