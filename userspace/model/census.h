/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a census found. It holds only counts, offsets and names, never the
 * contents of memory, and every string belongs to its profile.
 */
#ifndef MODEL_CENSUS_H
#define MODEL_CENSUS_H

#include "base/alloc.h"
#include "model/profile.h"

#define SHAPE_POINTERS_MAX 8
#define SHAPE_HOLDERS_MAX 3

enum census_table {
	TABLE_KINDS,
	TABLE_CACHES,
	TABLE_VMALLOC,
	TABLE_PAGE_POOLS,
	TABLE_DYING_CGROUPS,
	TABLE_HOLDERS,
	TABLE_COUNT,
};

struct census_row {
	const char *name;
	uint64_t bytes;
	/* Of whatever the table counts. */
	uint64_t count;
	/* NULL, or more about the row. */
	const char *note;
};

struct census_rows {
	struct census_row *items;
	size_t count;
};

/* Objects that look alike, and are held alike. */
struct shape {
	/* NULL for pages. */
	const char *cache;
	/* What they are, where that can be told; or NULL. */
	const char *kind;
	double share;
	uint64_t bytes;
	/* One standard deviation. */
	uint64_t error_bytes;
	struct shape_pointer {
		uint32_t offset;
		const char *target;
	} points_to[SHAPE_POINTERS_MAX];
	size_t pointer_count;
	/* The process whose exit would free them, or their mount, module or device; or NULL. */
	const char *holder;
	/* The commonest first: the way from a root, "nothing" or "unknown". */
	struct shape_holder {
		const char *way;
		double share;
	} held_by[SHAPE_HOLDERS_MAX];
	size_t holder_count;
	/* NULL unless new objects were tracked, and some looked the same. */
	const struct stack *likely_stack;
};

/* Something abnormally large, and the arguments of the command to run on it. */
struct abnormality {
	const char *what;
	uint64_t bytes;
	const char *next;
};

struct census {
	struct profile *profile;
	struct census_rows tables[TABLE_COUNT];
	/* The sum of TABLE_KINDS. */
	uint64_t total_bytes;
	struct shape *shapes;
	size_t shape_count;
	/* What their shares are of. */
	uint64_t shaped_bytes;
	/* The largest first. */
	struct abnormality *abnormal;
	size_t abnormal_count;
	bool looked_for_abnormal;
	/* Sentences on what was looked at, and on what could not be. */
	const char **notes;
	size_t note_count;
	/* The arguments of the command to run next; or NULL. */
	const char *next;
	unsigned int passes;
	bool was_interrupted;
	/* The text has the table of holders. */
	bool is_by_holder;
};

void census_free(struct census *census);

/* A text that lasts as long as the census. */
#define census_text(census, ...) \
	profile_adopt((census)->profile, alloc_printf(__VA_ARGS__))

/* Add to the row of this name, which is made if need be. */
struct census_row *census_add(struct census *census, enum census_table table,
			      const char *name, uint64_t bytes, uint64_t count);

/* Largest first. */
void census_sort(struct census *census, enum census_table table);

#define census_note(census, ...)                                \
	(*ARRAY_APPEND((census)->notes, (census)->note_count) = \
		 census_text(census, __VA_ARGS__))

#endif /* MODEL_CENSUS_H */
