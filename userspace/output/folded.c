// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --format folded: "root;caller;leaf BYTES", as flame graph tools read it.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/ranking.h"
#include "output/export.h"
#include "output/names.h"

struct line {
	const struct stack *stack;
	uint64_t bytes, lost_bytes;
};

static char **name_frames(const struct profile *profile)
{
	char **names = alloc_zeroed(profile->frame_count, sizeof(*names));

	for (size_t i = 0; i < profile->frame_count; i++) {
		char *function = names_function(profile->frames[i]);

		names[i] = names_escape(function, ";");
		free(function);
	}
	return names;
}

static uint64_t line_key(const struct stack *stack, char **names)
{
	uint64_t key = HASH_START;

	for (uint32_t i = 0; i < stack->depth; i++)
		key = hash_text(key, names[stack->frames[i]->index]);
	return key;
}

static void print_line(FILE *out, const struct stack *stack, char **names,
		       const char *leaf, uint64_t bytes)
{
	if (!stack->depth)
		fputs(NAMES_UNKNOWN_STACK, out);
	for (uint32_t i = stack->depth; i--;) {
		fputs(names[stack->frames[i]->index], out);
		if (i)
			fputc(';', out);
	}
	fprintf(out, "%s %" PRIu64 "\n", leaf, bytes);
}

/* The format has no other place for what is lost than a frame of its own. */
static void print_lines(FILE *out, const struct line *line, char **names)
{
	uint64_t lost_bytes = MIN(line->lost_bytes, line->bytes);

	if (lost_bytes)
		print_line(out, line->stack, names, ";[lost]", lost_bytes);
	if (!lost_bytes || lost_bytes < line->bytes)
		print_line(out, line->stack, names, "",
			   line->bytes - lost_bytes);
}

int folded_export(FILE *out, const struct report *report)
{
	char **names = name_frames(report->profile);
	struct map line_map = {};
	struct ranking ranking;
	struct line *lines;

	/* Without offsets some stacks read alike, and those share a line. */
	ranking_build(&ranking, report->profile, BY_STACK);
	lines = alloc_zeroed(ranking.live_count, sizeof(*lines));
	for (size_t i = 0; i < ranking.live_count; i++) {
		const struct row *row = &ranking.rows[i];
		uint64_t key = line_key(row->stack, names);
		uint32_t line = map_get(&line_map, key);

		if (line == MAP_NONE) {
			line = line_map.count;
			map_set(&line_map, key, line);
			lines[line].stack = row->stack;
		}
		lines[line].bytes += row->counts.bytes;
		lines[line].lost_bytes += row->counts.lost_bytes;
	}
	for (size_t i = 0; i < line_map.count; i++)
		print_lines(out, &lines[i], names);

	for (size_t i = 0; i < report->profile->frame_count; i++)
		free(names[i]);
	free(names);
	free(lines);
	map_clear(&line_map);
	ranking_free(&ranking);
	return 0;
}
