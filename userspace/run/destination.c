// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opens and closes the output of a command that reads recordings.
 */
#include "run/destination.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/status.h"

/* Whether or not it exists yet, SQLite would take it for the database's. */
static bool is_side_file(const struct place *place, const char *database,
			 const char *suffix)
{
	const char *end = place->name ? strrchr(place->name, '-') : NULL;
	struct stat named, wanted;
	char *stem;
	bool found;

	if (!end || strcmp(end, suffix) != 0)
		return false;
	stem = alloc_check(strndup(place->name, end - place->name));
	found = !fstatat(place->folder, stem, &named, 0) &&
		!stat(database, &wanted) && same_inode(&named, &wanted);
	free(stem);
	return found;
}

int destination_spare(struct outfile *file, const char *recording)
{
	static const char *const suffixes[] = { "-journal", "-wal", "-shm" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (!is_side_file(&file->place, recording, suffixes[i]))
			continue;
		log_error(
			"writing %s would replace a part of %s; choose another name",
			file->path, recording);
		outfile_discard(file);
		return -1;
	}
	return outfile_spare(file, recording);
}

int destination_open(struct destination *destination, const char *output,
		     const char *suffix, enum audience audience,
		     char *const *inputs)
{
	struct outfile *file = &destination->file;
	char *path = output ? outfile_name(output, suffix) : NULL;
	int err;

	*file = (struct outfile){};
	err = path ? outfile_open_for(file, path, audience) : 0;
	free(path);
	for (; !err && *inputs; inputs++)
		err = destination_spare(file, *inputs);
	if (!err)
		err = outfile_spare(file, getenv("MEMALLOC_WEB_TEMPLATE"));
	destination->stream = file->stream ?: stdout;
	return err;
}

int destination_close(struct destination *destination, int err)
{
	if (!err && destination->file.stream)
		err = outfile_commit(&destination->file);
	else if (!err && (fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		err = log_error("cannot write to standard output: %m");
	outfile_discard(&destination->file);
	return err ? STATUS_ERROR : STATUS_OK;
}
