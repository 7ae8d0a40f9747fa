// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the debug file for a build. The build id must match, since another build's lines
 * would look plausible and be wrong.
 */
#include "symbols/builds.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "symbols/elf.h"
#include "symbols/names.h"

#define NOTES_MAX_BYTES 4096
#define TREE_DEPTH_MAX 12
#define SEVERAL "several"

struct search {
	const struct build *build;
	struct names *names;
};

static char *to_hex(const uint8_t *id, size_t length)
{
	char *text = NULL;

	for (size_t i = 0; i < length; i++)
		alloc_append(&text, "%02x", id[i]);
	return text;
}

char *builds_id_of_running(const char *module)
{
	char *path =
		strcmp(module, "kernel") ?
			alloc_printf("/sys/module/%s/notes/.note.gnu.build-id",
				     module) :
			alloc_string("/sys/kernel/notes");
	FILE *file = fopen(path, "re");
	uint8_t notes[NOTES_MAX_BYTES];
	const uint8_t *id;
	size_t length;

	free(path);
	if (!file)
		return NULL;
	length = fread(notes, 1, sizeof(notes), file);
	fclose(file);
	id = elf_find_note(notes, length, ELF_NOTE_GNU, NT_GNU_BUILD_ID,
			   &length);
	return id ? to_hex(id, length) : NULL;
}

char *builds_id_of_file(struct names *names)
{
	const uint8_t *id;
	size_t length = names_build_id(names, &id);

	return to_hex(id, length);
}

void builds_note(struct profile *profile, const char *module, char *id)
{
	const char *known = notes_find(&profile->build_ids, module);

	if (id)
		profile_add_note(profile, &profile->build_ids, module,
				 known && strcmp(known, id) != 0 ? SEVERAL :
								   id);
	free(id);
}

/* Keep the first file that matches and has lines. Frees @path. */
static void try_file(struct search *search, char *path)
{
	const char *wanted = search->build->id;
	struct names *names = NULL;
	struct stat status;
	char *id;

	if (!search->names && !stat(path, &status) && S_ISREG(status.st_mode))
		names = search->build->release ? names_open_path(path) :
						 names_open_program(path);
	free(path);
	if (!names)
		return;
	id = builds_id_of_file(names);
	if ((!wanted || !strcmp(wanted, id ?: "")) && names_have_lines(names))
		search->names = names;
	else
		names_close(names);
	free(id);
}

/* The kernel turns the dashes of a file's name into underscores. */
static bool is_file_of(const char *name, const char *module)
{
	for (;
	     *module && (*name == *module || (*name == '-' && *module == '_'));
	     module++)
		name++;
	return !*module && !strncmp(name, ".ko", strlen(".ko"));
}

/* Frees @folder. */
static void try_modules_under(struct search *search, char *folder, int depth)
{
	FTS *walk = fts_open(
		(char *[]){ folder, NULL },
		FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	FTSENT *entry;

	while (walk && !search->names && (entry = fts_read(walk))) {
		if (entry->fts_level >= depth)
			fts_set(walk, entry, FTS_SKIP);
		if (is_file_of(entry->fts_name, search->build->module))
			try_file(search, alloc_string(entry->fts_path));
	}
	if (walk)
		fts_close(walk);
	free(folder);
}

static void try_folder(struct search *search, const char *folder)
{
	const struct build *build = search->build;
	const char *release = build->release;

	if (build->id && strlen(build->id) > 2)
		try_file(search,
			 alloc_printf("%s/.build-id/%.2s/%s.debug", folder,
				      build->id, build->id + 2));
	if (!release) {
		try_file(search,
			 alloc_printf("%s/%s.debug", folder, build->module));
		try_file(search, alloc_printf("%s/%s", folder, build->module));
	} else if (!strcmp(build->module, "kernel")) {
		try_file(search, alloc_printf("%s/vmlinux", folder));
		try_file(search,
			 alloc_printf("%s/boot/vmlinux-%s", folder, release));
		try_file(search, alloc_printf("%s/lib/modules/%s/vmlinux",
					      folder, release));
	} else {
		try_modules_under(search, alloc_string(folder), 1);
		try_modules_under(search,
				  alloc_printf("%s/lib/modules/%s", folder,
					       release),
				  TREE_DEPTH_MAX);
	}
}

static void try_installed(struct search *search)
{
	const struct build *build = search->build;

	if (!strcmp(build->module, "kernel"))
		try_file(search, alloc_printf("/lib/modules/%s/build/vmlinux",
					      build->release));
	else
		try_modules_under(
			search, alloc_printf("/lib/modules/%s", build->release),
			TREE_DEPTH_MAX);
}

struct names *builds_find(const struct build *build)
{
	char *folders = alloc_string(names_debug_path());
	struct search search = { build };
	/*
	 * The names come from a recording, which is untrusted, and must not lead out of
	 * the debug folders.
	 */
	bool is_safe = !strchr(build->module, '/') &&
		       !strchr(build->id ?: "", '/') &&
		       !strchr(build->release ?: "", '/') &&
		       *(build->release ?: "") != '.';

	for (char *rest = folders; is_safe && rest;)
		try_folder(&search, strsep(&rest, ":"));
	free(folders);
	if (is_safe && build->release)
		try_installed(&search);
	return search.names;
}
