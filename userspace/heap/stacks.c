// SPDX-License-Identifier: GPL-2.0-or-later
/* Names each frame of a heap stack once, and picks the stack's owner. */
#include "heap/stacks.h"

#include <string.h>

#include "base/alloc.h"
#include "heap/decode.h"
#include "heap/wrappers.h"
#include "model/suppressions.h"
#include "symbols/builds.h"
#include "symbols/elf.h"
#include "symbols/names.h"

/* The module of a function that a perf map names. It is the same in every run. */
#define GENERATED "generated"

/* What is kept open of an image, from the first time that a stack names it. */
struct opened {
	bool tried, is_noted;
	struct elf_file file;
	struct names *names;
};

/* One address gives a run of these, the inlined functions first. */
struct named {
	struct frame frame;
	/* It only passes a request for memory on. */
	bool is_helper;
	/* What it calls, if that has been asked; "" if it is not known. */
	const char *callee;
};

struct stacks {
	const struct heap *heap;
	struct opened *opened;
	size_t opened_count;
	struct named *named;
	size_t named_count;
	/* From the call tree's frame to the start of its run. */
	struct map runs;
	/* The images of the call tree's nodes below this have been opened. */
	uint32_t prepared_count;
};

struct stacks *stacks_new(const struct heap *heap)
{
	struct stacks *stacks = alloc_zeroed(1, sizeof(*stacks));

	stacks->heap = heap;
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	for (size_t i = 0; i < stacks->opened_count; i++) {
		names_close(stacks->opened[i].names);
		elf_file_close(&stacks->opened[i].file);
	}
	free(stacks->opened);
	free(stacks->named);
	map_clear(&stacks->runs);
	free(stacks);
}

static struct opened *open_image(struct stacks *stacks,
				 const struct image *image)
{
	struct opened *opened;

	while (stacks->opened_count <= image->id)
		(void)ARRAY_APPEND(stacks->opened, stacks->opened_count);
	opened = &stacks->opened[image->id];
	if (opened->tried)
		return opened;
	opened->tried = true;
	/* A file that has been overwritten would give wrong names. */
	if (!mapped_has_changed(&image->seen) &&
	    elf_file_open(&opened->file, image->fd))
		opened->names = names_open(image->fd, image->name);
	if (opened->names)
		names_have_lines(opened->names);
	return opened;
}

static const struct image *image_of(const struct stacks *stacks, uint64_t frame)
{
	return stacks->heap->images.items[frame >> FRAME_OFFSET_BITS];
}

void stacks_prepare(struct stacks *stacks, uint32_t node_count)
{
	const struct calltree *tree = &stacks->heap->accounts.tree;

	for (; stacks->prepared_count < node_count; stacks->prepared_count++) {
		const struct image *image = image_of(
			stacks,
			calltree_node(tree, stacks->prepared_count)->frame);

		if (image)
			open_image(stacks, image);
	}
}

static void add_scope(struct stacks *stacks, struct profile *profile,
		      struct named named, const struct scope *scope,
		      const char *name)
{
	char *readable = names_demangle(name);

	named.frame.symbol = profile_intern(profile, readable);
	named.frame.file = profile_intern(profile, scope->file);
	named.frame.line = scope->line;
	named.frame.inlined = scope->name;
	named.is_helper |= wrappers_have(&named.frame, name,
					 stacks->heap->tracking.wrappers);
	*ARRAY_APPEND(stacks->named, stacks->named_count) = named;
	free(readable);
}

/* The first frame is a function's start. The rest point just past a call. */
static void add_run(struct stacks *stacks, struct profile *profile,
		    uint64_t frame, bool is_first)
{
	const struct image *image = image_of(stacks, frame);
	struct opened *opened = image ? open_image(stacks, image) : NULL;
	uint64_t offset = frame & FRAME_OFFSET_MASK, address;
	struct scope scopes[NAMES_SCOPES_MAX] = {};
	const struct symbol *symbol = NULL;
	struct named named = {
		.frame.address = offset + (image ? image->base : 0),
		.frame.offset = offset,
		.frame.module = image ? image->name : "unknown",
		.is_helper = is_first || (image && image->contents.is_runtime),
	};
	size_t count = 1;

	if (opened && opened->names && !opened->is_noted) {
		builds_note(profile, image->name,
			    builds_id_of_file(opened->names));
		opened->is_noted = true;
	}
	if (image && image->perf_map) {
		symbol = perf_map_find(image->perf_map, offset - 1);
		named.frame.offset -= symbol ? symbol->address : 0;
		named.frame.module = symbol ? GENERATED : image->name;
	} else if (opened && opened->names &&
		   elf_file_address(&opened->file, offset - !is_first,
				    &address)) {
		symbol = names_symbol_at(opened->names, address);
		/* Without a symbol, the offset is what addr2line takes. */
		named.frame.offset =
			address + !is_first - (symbol ? symbol->address : 0);
		if (!is_first)
			count = names_scopes_at(opened->names, address, scopes);
	}
	for (size_t i = 0; i < count; i++)
		add_scope(stacks, profile, named, &scopes[i],
			  scopes[i].name ?: (symbol ? symbol->name : ""));
}

static uint32_t find_run(struct stacks *stacks, struct profile *profile,
			 uint64_t frame, bool is_first)
{
	/* A function may start where another's last call would return to. */
	uint64_t key = is_first ? ~frame : frame;
	uint32_t start = map_get(&stacks->runs, key);

	if (start == MAP_NONE) {
		start = stacks->named_count;
		add_run(stacks, profile, frame, is_first);
		map_set(&stacks->runs, key, start);
	}
	return start;
}

static bool frame_is_in_libc(const struct frame *frame)
{
	return !strncmp(frame->module, "libc.so", strlen("libc.so"));
}

/* The function may have jumped on, to one of which its library has no name. */
static const char *find_callee(struct stacks *stacks, struct profile *profile,
			       uint64_t frame)
{
	uint64_t id = frame >> FRAME_OFFSET_BITS, address, target;
	const struct opened *opened =
		id < stacks->opened_count ? &stacks->opened[id] : NULL;
	const struct symbol *symbol;
	bool is_slot;

	if (!opened || !opened->names || elf_file_has_changed(&opened->file) ||
	    !elf_file_address(&opened->file, (frame & FRAME_OFFSET_MASK) - 1,
			      &address) ||
	    !decode_call(&opened->file, address + 1, &target, &is_slot))
		return "";
	if (is_slot || decode_stub(&opened->file, target, &target))
		return profile_intern(
			profile,
			elf_file_slot_name(&opened->file, target) ?: "");
	symbol = names_symbol_at(opened->names, target);
	return symbol ? profile_intern(profile, symbol->name) : "";
}

static bool is_own(const struct stacks *stacks, uint64_t frame)
{
	const struct image *image = image_of(stacks, frame);

	return image && image->contents.is_own;
}

struct stack *stacks_add(struct stacks *stacks, struct profile *profile,
			 uint32_t id)
{
	const struct calltree *tree = &stacks->heap->accounts.tree;
	struct stack stack = { .id = id };
	struct frame *frames = NULL;
	bool is_in_libc = true;
	struct stack *added;

	for (uint32_t depth = 0; id > CALLTREE_ROOT; depth++) {
		uint64_t frame = calltree_node(tree, id)->frame;
		struct named *named;
		uint32_t run;

		id = calltree_node(tree, id)->parent;
		stack.truncated = frame == MEMALLOC_HEAP_TRUNCATED ||
				  depth == MEMALLOC_HEAP_DEPTH;
		if (stack.truncated)
			break;
		if (is_own(stacks, frame))
			continue;
		run = find_run(stacks, profile, frame, !depth);
		named = &stacks->named[run];
		/* In a static program, any frame may be the last before the C library. */
		if (depth > 1 && !stack.callee &&
		    (is_in_libc ? !frame_is_in_libc(&named->frame) :
				  named->frame.module == frames->module)) {
			named->callee =
				named->callee ?:
					find_callee(stacks, profile, frame);
			if (suppressions_is_libc_owned(named->callee))
				stack.callee = named->callee;
		}
		is_in_libc &= frame_is_in_libc(&named->frame);
		do {
			if (!stack.owner && !named->is_helper)
				stack.owner = stack.depth;
			*ARRAY_APPEND(frames, stack.depth) = named->frame;
		} while (named++->frame.inlined);
	}
	/* What a runtime allocates for itself belongs to the direct caller. */
	if (!stack.owner && stack.depth > 1)
		stack.owner = 1;
	if (frames)
		stack.module = frames[stack.owner].module;
	added = profile_add_stack(profile, &stack, frames);
	free(frames);
	return added;
}
