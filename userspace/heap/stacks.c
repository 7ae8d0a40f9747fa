// SPDX-License-Identifier: GPL-2.0-or-later
/* Names each frame of a heap stack once, and picks the stack's owner. */
#include "heap/stacks.h"

#include <string.h>

#include "base/alloc.h"
#include "heap/decode.h"
#include "heap/wrappers.h"
#include "symbols/builds.h"
#include "symbols/elf.h"
#include "symbols/names.h"

/* What is kept open of an image, from the first time that a stack names it. */
struct opened {
	bool tried;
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
	struct server *server;
	const char *wrappers;
	struct opened *opened;
	size_t opened_count;
	struct named *named;
	size_t named_count;
	/* From the module's frame to the start of its run. */
	struct map runs;
};

struct stacks *stacks_new(struct server *server, const char *wrappers)
{
	struct stacks *stacks = alloc_zeroed(1, sizeof(*stacks));

	stacks->server = server;
	stacks->wrappers = wrappers;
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

static struct opened *open_image(struct stacks *stacks, struct profile *profile,
				 uint32_t id, const struct image *image)
{
	struct opened *opened;

	while (stacks->opened_count <= id)
		(void)ARRAY_APPEND(stacks->opened, stacks->opened_count);
	opened = &stacks->opened[id];
	/* A file that has been overwritten would give wrong names. */
	if (!opened->tried && !mapped_has_changed(&image->seen) &&
	    elf_file_open(&opened->file, image->fd))
		opened->names = names_open(image->fd, image->name);
	if (!opened->tried && opened->names)
		builds_note(profile, image->name,
			    builds_id_of_file(opened->names));
	opened->tried = true;
	return opened;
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
	named.is_helper |= wrappers_have(&named.frame, name, stacks->wrappers);
	*ARRAY_APPEND(stacks->named, stacks->named_count) = named;
	free(readable);
}

/* The first frame is a function's start. The rest point just past a call. */
static void add_run(struct stacks *stacks, struct profile *profile,
		    const struct memalloc_heap_stack *raw, uint32_t depth)
{
	uint32_t id = raw->frames[depth] >> MEMALLOC_HEAP_OFFSET_BITS;
	uint64_t offset = raw->frames[depth] & MEMALLOC_HEAP_OFFSET_MASK;
	const struct image *image = server_image(stacks->server, id);
	struct opened *opened = image ? open_image(stacks, profile, id, image) :
					NULL;
	struct scope scopes[NAMES_SCOPES_MAX] = {};
	const struct symbol *symbol = NULL;
	uint64_t before = depth > 0, address;
	struct named named = {
		.frame.address = raw->addresses[depth],
		.frame.offset = offset,
		.frame.module = image ? image->name : "unknown",
		.is_helper = !depth || (image && image->is_runtime),
	};
	size_t count = 1;

	if (opened && opened->names &&
	    elf_file_address(&opened->file, offset - before, &address)) {
		symbol = names_symbol_at(opened->names, address);
		/* Without a symbol, the offset is what addr2line takes. */
		named.frame.offset =
			address + before - (symbol ? symbol->address : 0);
		if (depth)
			count = names_scopes_at(opened->names, address, scopes);
	}
	for (size_t i = 0; i < count; i++)
		add_scope(stacks, profile, named, &scopes[i],
			  scopes[i].name ?: (symbol ? symbol->name : ""));
}

static uint32_t find_run(struct stacks *stacks, struct profile *profile,
			 const struct memalloc_heap_stack *raw, uint32_t depth)
{
	/* A function may start where another's last call would return to. */
	uint64_t key = depth ? raw->frames[depth] : ~raw->frames[depth];
	uint32_t start = map_get(&stacks->runs, key);

	if (start == MAP_NONE) {
		start = stacks->named_count;
		add_run(stacks, profile, raw, depth);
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
	uint64_t id = frame >> MEMALLOC_HEAP_OFFSET_BITS, address, slot;
	const struct opened *opened =
		id < stacks->opened_count ? &stacks->opened[id] : NULL;

	if (!opened || !opened->names || elf_file_has_changed(&opened->file) ||
	    !elf_file_address(&opened->file,
			      (frame & MEMALLOC_HEAP_OFFSET_MASK) - 1,
			      &address) ||
	    !decode_import_call(&opened->file, address + 1, &slot))
		return "";
	return profile_intern(profile,
			      elf_file_slot_name(&opened->file, slot) ?: "");
}

struct stack *stacks_add(struct stacks *stacks, struct profile *profile,
			 const struct memalloc_heap_stack *raw)
{
	struct stack stack = { .id = raw->id, .truncated = raw->truncated };
	struct frame *frames = NULL;
	bool is_in_libc = true;
	struct stack *added;

	for (uint32_t depth = 0; depth < raw->depth; depth++) {
		uint32_t run = find_run(stacks, profile, raw, depth);
		struct named *named = &stacks->named[run];

		if (is_in_libc && !frame_is_in_libc(&named->frame) &&
		    depth > 1) {
			named->callee = named->callee ?:
						find_callee(stacks, profile,
							    raw->frames[depth]);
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
