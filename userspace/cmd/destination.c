// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opens and closes the output of a command that reads recordings.
 */
#include "cmd/destination.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/status.h"

static bool same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) &&
	       S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

int destination_open(struct destination *destination, const char *output,
		     const char *suffix, enum audience audience,
		     char *const *inputs)
{
	char *path;
	int err;

	*destination = (struct destination){ .stream = stdout };
	if (!output)
		return 0;
	for (; *inputs; inputs++) {
		if (same_file(output, *inputs))
			return log_error(
				"-o would replace the recording %s; choose another name",
				*inputs);
	}
	path = outfile_name(output, suffix);
	err = outfile_open_for(&destination->file, path, audience);
	destination->stream = destination->file.stream;
	free(path);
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
