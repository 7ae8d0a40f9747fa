// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opens, feeds and completes the outputs of a command.
 */
#include "run/sink.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"

/*
 * Whether the path is the database's name plus @suffix. SQLite would take such a file
 * for its journal.
 */
static bool is_side_file(const struct safe_path *target, const char *database,
			 const char *suffix)
{
	const char *end = target->name ? strrchr(target->name, '-') : NULL;
	struct stat named, wanted;
	char *stem;
	bool found;

	if (!end || strcmp(end, suffix) != 0)
		return false;
	stem = alloc_check(strndup(target->name, end - target->name));
	found = !fstatat(target->folder, stem, &named, 0) &&
		!stat(database, &wanted) && same_inode(&named, &wanted);
	free(stem);
	return found;
}

static int protect_recording(struct outfile *file, const char *recording)
{
	static const char *const suffixes[] = { "-journal", "-wal", "-shm" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (is_side_file(&file->target, recording, suffixes[i]))
			return log_error(
				"writing %s would replace a part of %s; choose another name",
				file->path, recording);
	}
	return outfile_protect(file, recording);
}

static int open_file(struct outfile *file, const struct sink_options *options)
{
	const struct format *format = &formats[options->format];
	bool is_public = options->is_public || format->is_public;
	char *path = outfile_name(options->output, format->suffix);
	int err = outfile_open_for(file, path,
				   is_public ? AUDIENCE_ALL : AUDIENCE_OWNER);

	free(path);
	return err;
}

int sink_open(struct sink *sink, const struct sink_options *options,
	      const char *command, char *const *recordings)
{
	*sink = (struct sink){ .options = *options };
	if (options->package) {
		sink->recorder = recorder_open(options->output, command,
					       options->addresses);
		if (!sink->recorder)
			return -1;
	} else if (options->output && open_file(&sink->file, options)) {
		return -1;
	}
	for (; recordings && *recordings; recordings++) {
		if (protect_recording(&sink->file, *recordings))
			return -1;
	}
	if (outfile_protect(&sink->file, getenv("MEMALLOC_WEB_TEMPLATE")))
		return -1;
	if (options->echoes)
		sink->out = alloc_check(
			open_memstream(&sink->held, &sink->held_length));
	else
		sink->out = sink->file.stream ?: stdout;
	return 0;
}

static int store(struct sink *sink, bool keep)
{
	if (sink->options.echoes) {
		fflush(sink->out);
		alloc_check(ferror(sink->out) ? NULL : sink->held);
		if (sink->recorder && sink->options.format == FORMAT_TEXT)
			fwrite(sink->held, 1, sink->held_length,
			       recorder_text(sink->recorder));
		if (sink->file.stream)
			fwrite(sink->held, 1, sink->held_length,
			       sink->file.stream);
	}
	return keep && sink->file.stream ? outfile_checkpoint(&sink->file) : 0;
}

static int print(struct sink *sink)
{
	if (sink->options.echoes) {
		if (!sink->pipe_closed)
			fwrite(sink->held, 1, sink->held_length, stdout);
		rewind(sink->out);
	}
	if (sink->pipe_closed || (!fflush(stdout) && !ferror(stdout)))
		return 0;
	if (errno != EPIPE)
		return log_error("cannot write to standard output: %m");
	sink->pipe_closed = true;
	return 0;
}

int sink_flush(struct sink *sink, bool keep)
{
	int err = store(sink, keep);

	return print(sink) ?: err;
}

void sink_keep_verdict(struct sink *sink)
{
	fflush(sink->out);
	sink->verdict = alloc_check(strndup(sink->held, sink->held_length));
	recorder_attach(sink->recorder, ORIGIN_VERDICT, sink->verdict);
}

void sink_divert_text(struct sink *sink)
{
	fflush(sink->out);
	if (sink->recorder)
		fwrite(sink->held, 1, sink->held_length,
		       recorder_text(sink->recorder));
	rewind(sink->out);
}

bool sink_needs_stdout(const struct sink *sink)
{
	return sink->options.echoes && sink->options.format == FORMAT_JSON &&
	       !sink->file.stream;
}

int sink_close(struct sink *sink, int err)
{
	if (err) {
		recorder_discard(sink->recorder);
	} else {
		/*
		 * Standard output comes last, since a pager can block it for any length
		 * of time.
		 */
		err = store(sink, true);
		err |= recorder_finish(sink->recorder);
		err |= print(sink);
	}
	outfile_discard(&sink->file);
	if (sink->options.echoes && sink->out)
		fclose(sink->out);
	free(sink->held);
	free(sink->verdict);
	return err;
}
