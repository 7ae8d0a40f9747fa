// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A frame is looked up by symbol and offset, so hidden addresses, unloaded modules
 * and another machine's recordings work too.
 */
#include "symbols/lines.h"

#include <string.h>

#include "base/alloc.h"
#include "model/origin.h"
#include "symbols/builds.h"
#include "symbols/names.h"

/* KASLR moves code by whole pages, so these bits of an address never change. */
#define FIXED_BITS 0xfff

struct binary {
	char *module;
	/* NULL if no matching debug file was found. */
	struct names *names;
};

struct lines {
	bool asked;
	struct binary *binaries;
	size_t binary_count;
};

struct lines *lines_open(bool asked)
{
	struct lines *lines = alloc_zeroed(1, sizeof(*lines));

	lines->asked = asked;
	return lines;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	for (size_t i = 0; i < lines->binary_count; i++) {
		names_close(lines->binaries[i].names);
		free(lines->binaries[i].module);
	}
	free(lines->binaries);
	free(lines);
}

static struct names *find_file(const struct lines *lines,
			       const struct profile *profile,
			       const char *module)
{
	bool is_heap = !strcmp(origin_scope(profile), "heap");
	struct build build = { module, notes_find(&profile->build_ids, module),
			       is_heap		       ? NULL :
			       profile->kernel_release ?:
							 "" };
	struct names *names;

	/* A heap's frames got their lines as they were first named. */
	if (is_heap && !lines->asked)
		return NULL;
	names = builds_find(&build);
	if (!names && lines->asked)
		log_warning(
			"no debug information for this build of %s%s%s; install it, or name its folder in MEMALLOC_DEBUG_PATH",
			module, build.id ? ", " : "", build.id ?: "");
	else if (names && !build.id)
		log_warning(
			"the build id of %s is unknown, so its source lines are wrong if the file has been rebuilt since",
			module);
	return names;
}

static struct names *names_of(struct lines *lines,
			      const struct profile *profile, const char *module)
{
	struct binary *binary;

	for (size_t i = 0; i < lines->binary_count; i++)
		if (!strcmp(lines->binaries[i].module, module))
			return lines->binaries[i].names;
	binary = ARRAY_APPEND(lines->binaries, lines->binary_count);
	binary->module = alloc_string(module);
	binary->names = find_file(lines, profile, module);
	return binary->names;
}

/* Static functions may share a name. A guess would be worse than no line. */
static const struct symbol *find_symbol(struct names *names,
					const struct frame *frame)
{
	const struct symbol *symbol = NULL, *any = NULL, *aligned = NULL;
	size_t count = 0, aligned_count = 0;

	while ((symbol = names_symbol_called(names, frame->symbol, symbol))) {
		uint64_t address = symbol->address + frame->offset;

		if (frame->offset > symbol->size)
			continue;
		any = symbol;
		count++;
		if (frame->address &&
		    !((address ^ frame->address) & FIXED_BITS)) {
			aligned = symbol;
			aligned_count++;
		}
	}
	if (count == 1)
		return any;
	return aligned_count == 1 ? aligned : NULL;
}

struct resolved_frames
lines_resolve(struct lines *lines, struct profile *profile, struct frame frame)
{
	struct scope scopes[NAMES_SCOPES_MAX] = { { .file = frame.file,
						    .line = frame.line } };
	struct names *names = !lines || frame.file || frame.inlined ||
					      !*frame.module ?
				      NULL :
				      names_of(lines, profile, frame.module);
	const struct symbol *symbol = NULL;
	struct resolved_frames run = { .count = 1 };

	/* Without a name, the offset is an address in the file. */
	if (names)
		symbol = *frame.symbol ?
				 find_symbol(names, &frame) :
				 names_symbol_at(names, frame.offset - 1);
	if (symbol && !*frame.symbol) {
		frame.symbol =
			profile_adopt(profile, names_demangle(symbol->name));
		frame.offset -= symbol->address;
	}
	/* The call is just before the address that it returns to. */
	if (symbol)
		run.count = names_scopes_at(names,
					    symbol->address + frame.offset -
						    (frame.offset > 0),
					    scopes);
	run.frames = alloc_zeroed(run.count, sizeof(frame));
	for (size_t i = 0; i < run.count; i++) {
		run.frames[i] = frame;
		run.frames[i].file = scopes[i].file;
		run.frames[i].line = scopes[i].line;
		if (!scopes[i].name)
			continue;
		run.frames[i].symbol =
			profile_adopt(profile, names_demangle(scopes[i].name));
		run.frames[i].inlined = true;
	}
	return run;
}

/* @runs has a place for each of the frames that the stack has now. */
static void describe(struct lines *lines, struct profile *profile,
		     struct stack *stack, struct resolved_frames *runs)
{
	struct stack described = *stack;
	struct frame *frames = NULL;

	described.depth = 0;
	for (uint32_t i = 0; i < stack->depth; i++) {
		struct resolved_frames *run = &runs[stack->frames[i]->index];

		if (!run->count)
			*run = lines_resolve(lines, profile, *stack->frames[i]);
		for (size_t j = 0; j < run->count; j++)
			*ARRAY_APPEND(frames, described.depth) = run->frames[j];
		if (i == stack->owner)
			described.owner = described.depth - 1;
	}
	profile_add_stack(profile, &described, frames);
	free(frames);
}

void lines_add(struct lines *lines, struct profile *profile,
	       struct stack *const *stacks, size_t count)
{
	size_t frame_count = profile->frame_count;
	struct resolved_frames *runs = alloc_zeroed(frame_count, sizeof(*runs));

	for (size_t i = 0; i < count; i++)
		describe(lines, profile, stacks[i], runs);
	while (frame_count)
		free(runs[--frame_count].frames);
	free(runs);
}

const char *lines_add_rows(struct lines *lines, struct profile *profile,
			   const struct ranking *ranking, size_t rows)
{
	struct stack **stacks = NULL;
	const char *lacking = NULL;
	size_t count = 0;

	while (lines && count < rows && count < ranking->row_count) {
		struct stack *stack = ranking->rows[count].stack;

		*ARRAY_APPEND(stacks, count) = stack;
	}
	if (count)
		lines_add(lines, profile, stacks, count);
	for (size_t i = 0; i < count && !lacking; i++) {
		const struct frame *culprit = stack_culprit(stacks[i]);

		if (culprit && !culprit->file && *culprit->module)
			lacking = culprit->module;
	}
	free(stacks);
	return lacking;
}
