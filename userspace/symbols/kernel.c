// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the debug information of the kernel and its modules. A frame is looked
 * up by symbol and offset, so hidden addresses and unloaded modules work too.
 */
#include "symbols/kernel.h"

#include <elf.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/alloc.h"
#include "base/libkmod.h"
#include "symbols/names.h"

#define BUILD_ID_MAX 64
/* However the kernel is placed, an address keeps these bits. */
#define FIXED_BITS 0xfff

struct binary {
	char *module;
	/* Of the running one; 0 if that is not known. */
	size_t id_length;
	uint8_t id[BUILD_ID_MAX];
	/* NULL if no file will do. */
	struct names *names;
};

struct kernel_lines {
	enum log_level level;
	struct utsname host;
	struct binary *binaries;
	size_t binary_count;
};

struct kernel_lines *kernel_lines_open(enum log_level level)
{
	struct kernel_lines *lines = alloc_zeroed(1, sizeof(*lines));

	lines->level = level;
	uname(&lines->host);
	return lines;
}

void kernel_lines_close(struct kernel_lines *lines)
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

static long padded(uint32_t bytes)
{
	return ((long)bytes + 3) & ~3L;
}

static void read_build_id(struct binary *binary, const char *path)
{
	FILE *notes = fopen(path, "re");
	Elf64_Nhdr note;
	char owner[sizeof(ELF_NOTE_GNU)];

	if (!notes)
		return;
	while (fread(&note, sizeof(note), 1, notes) == 1) {
		long next = ftell(notes) + padded(note.n_namesz) +
			    padded(note.n_descsz);

		if (note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(owner) &&
		    note.n_descsz <= BUILD_ID_MAX &&
		    fread(owner, sizeof(owner), 1, notes) == 1 &&
		    !memcmp(owner, ELF_NOTE_GNU, sizeof(owner))) {
			binary->id_length =
				fread(binary->id, 1, note.n_descsz, notes);
			break;
		}
		if (fseek(notes, next, SEEK_SET))
			break;
	}
	fclose(notes);
}

/* Another build's lines would be wrong without looking so. */
static bool is_running_build(const struct binary *binary, struct names *names)
{
	const uint8_t *id;

	return !binary->id_length ||
	       (names_build_id(names, &id) == binary->id_length &&
		!memcmp(id, binary->id, binary->id_length));
}

/* Takes the path, and keeps the first file that will do. */
static void try_file(struct binary *binary, char *path)
{
	struct names *names = binary->names ? NULL : names_open_path(path);

	if (names && is_running_build(binary, names) && names_have_lines(names))
		binary->names = names;
	else
		names_close(names);
	free(path);
}

static void try_folder(struct binary *binary, const char *folder,
		       const char *release)
{
	char *dashed;

	if (!strcmp(binary->module, "kernel")) {
		try_file(binary, alloc_printf("%s/vmlinux", folder));
		try_file(binary,
			 alloc_printf("%s/boot/vmlinux-%s", folder, release));
		try_file(binary, alloc_printf("%s/lib/modules/%s/vmlinux",
					      folder, release));
		return;
	}
	try_file(binary, alloc_printf("%s/%s.ko", folder, binary->module));
	/* The kernel turns the dashes of a file's name into underscores. */
	dashed = alloc_string(binary->module);
	for (char *at = dashed; (at = strchr(at, '_'));)
		*at = '-';
	try_file(binary, alloc_printf("%s/%s.ko", folder, dashed));
	free(dashed);
}

static void try_installed_module(struct binary *binary)
{
	struct kmod_ctx *context = kmod_new(NULL, NULL);
	struct kmod_module *module;

	if (!context)
		return;
	if (!kmod_module_new_from_name(context, binary->module, &module)) {
		const char *path = kmod_module_get_path(module);

		if (path)
			try_file(binary, alloc_string(path));
		kmod_module_unref(module);
	}
	kmod_unref(context);
}

static void find_file(struct kernel_lines *lines, struct binary *binary)
{
	const char *release = lines->host.release;
	bool is_kernel = !strcmp(binary->module, "kernel");
	char *folders = alloc_string(names_debug_path());
	char notes[PATH_MAX] = "/sys/kernel/notes";

	if (!is_kernel)
		snprintf(notes, sizeof(notes),
			 "/sys/module/%s/notes/.note.gnu.build-id",
			 binary->module);
	read_build_id(binary, notes);
	for (char *rest = folders; rest;)
		try_folder(binary, strsep(&rest, ":"), release);
	free(folders);
	if (is_kernel)
		try_file(binary, alloc_printf("/lib/modules/%s/build/vmlinux",
					      release));
	else
		try_installed_module(binary);
	if (!binary->names)
		log_message(
			lines->level,
			"no debug information for this build of %s; install it, or name its folder in MEMALLOC_DEBUG_PATH",
			binary->module);
}

static struct names *names_of(struct kernel_lines *lines, const char *module)
{
	struct binary *binary;

	for (size_t i = 0; i < lines->binary_count; i++)
		if (!strcmp(lines->binaries[i].module, module))
			return lines->binaries[i].names;
	binary = ARRAY_APPEND(lines->binaries, lines->binary_count);
	binary->module = alloc_string(module);
	find_file(lines, binary);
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

/* Gives how many scopes the frame has, or 0 if it is to stay as it is. */
static size_t resolve(struct kernel_lines *lines, const struct frame *frame,
		      struct scope *scopes)
{
	const struct symbol *symbol;
	struct names *names;

	if (!*frame->symbol || !*frame->module)
		return 0;
	names = names_of(lines, frame->module);
	symbol = names ? find_symbol(names, frame) : NULL;
	if (!symbol)
		return 0;
	/* The call is just before the address that it returns to. */
	return names_scopes_at(
		names, symbol->address + frame->offset - (frame->offset > 0),
		scopes);
}

static bool has_lines(const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++)
		if (stack->frames[i]->file || stack->frames[i]->inlined)
			return true;
	return false;
}

void kernel_lines_add(struct kernel_lines *lines, struct profile *profile,
		      struct stack *stack)
{
	struct stack described = *stack;
	struct frame *frames = NULL;

	if (has_lines(stack))
		return;
	described.depth = 0;
	for (uint32_t i = 0; i < stack->depth; i++) {
		struct scope scopes[NAMES_SCOPES_MAX] = {};
		size_t count = resolve(lines, stack->frames[i], scopes) ?: 1;

		for (size_t j = 0; j < count; j++) {
			struct frame *frame =
				ARRAY_APPEND(frames, described.depth);

			*frame = *stack->frames[i];
			frame->symbol = scopes[j].name ?: frame->symbol;
			frame->inlined = scopes[j].name;
			frame->file = scopes[j].file;
			frame->line = scopes[j].line;
		}
		if (i == stack->owner)
			described.owner = described.depth - 1;
	}
	profile_add_stack(profile, &described, frames);
	free(frames);
}
