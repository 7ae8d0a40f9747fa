// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An output file that appears whole or not at all.
 */
#include "base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

char *outfile_name(const char *path, const char *suffix)
{
	bool has_slash = path && *path && path[strlen(path) - 1] == '/';
	time_t now = time(NULL);
	struct stat status;
	char stamp[32];
	struct tm local;

	if (path && !has_slash &&
	    (stat(path, &status) || !S_ISDIR(status.st_mode)))
		return alloc_string(path);
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S",
		 localtime_r(&now, &local));
	return alloc_printf("%s%smemalloc-%s%s", path ? path : "",
			    path && !has_slash ? "/" : "", stamp, suffix);
}

/* As mkostemp(), which cannot be given a folder's descriptor. */
static int open_temporary(struct outfile *file, mode_t mode)
{
	char name[] = ".memalloc-XXXXXX";
	char *tag = strchr(name, 'X');
	size_t length = strlen(tag);
	int fd;

	do {
		if (getrandom(tag, length, 0) < 0)
			return -1;
		for (size_t i = 0; i < length; i++)
			tag[i] = (char)('a' + (unsigned char)tag[i] % 26);
		fd = openat(file->target.folder, name,
			    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	} while (fd < 0 && errno == EEXIST);
	if (fd >= 0)
		file->temporary = alloc_string(name);
	return fd;
}

/* Nobody may read the new file who could not read the old one. */
static void inherit_mode(int fd, const struct stat *old, enum audience audience)
{
	mode_t mode = old->st_mode & ACCESSPERMS;

	/* Only the user's own choice of a group can share a private file. */
	if (audience == AUDIENCE_OWNER &&
	    ((mode & 0007) || old->st_uid != geteuid()))
		mode &= 0700;
	/* If the group cannot be kept, the new group gets only the rights that everyone had. */
	if (fchown(fd, -1, old->st_gid))
		mode &= 0707 | (mode & 0007) << 3;
	/* Some file systems have no modes; the file is good without one. */
	fchmod(fd, mode);
}

/* The standard stream that is open on this file, as with -o /dev/stdout; or -1. */
static int standard_stream_at(const struct stat *wanted)
{
	struct stat status;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		if (!fstat(fd, &status) && same_inode(&status, wanted))
			return fd;
	}
	return -1;
}

/* If a path such as /dev/fd/3 leads to a regular file, use that file's own path. */
static int resolve_target(struct safe_path *target, const char *path)
{
	char link[PATH_MAX] = "";

	if (safe_path_resolve(target, path))
		return -1;
	if (!target->is_proc_link || !S_ISREG(target->status.st_mode) ||
	    !target->status.st_nlink ||
	    standard_stream_at(&target->status) >= 0 ||
	    readlinkat(target->folder, target->name, link, sizeof(link) - 1) <
		    0)
		return 0;
	safe_path_close(target);
	return safe_path_resolve(target, link);
}

static int open_descriptor(struct outfile *file, enum audience audience)
{
	const struct safe_path *target = &file->target;
	int fd;

	if (!target->status.st_mode)
		return open_temporary(file,
				      audience == AUDIENCE_ALL ? 0666 : 0600);

	fd = standard_stream_at(&target->status);
	if (fd >= 0)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (!S_ISREG(target->status.st_mode))
		return openat(target->folder, target->name,
			      O_WRONLY | O_CLOEXEC | O_NOCTTY |
				      (target->is_proc_link ? 0 : O_NOFOLLOW));
	if (faccessat(target->folder, target->name, W_OK, 0))
		return -1;
	fd = open_temporary(file, 0600);
	if (fd >= 0)
		inherit_mode(fd, &target->status, audience);
	return fd;
}

int outfile_open_for(struct outfile *file, const char *path,
		     enum audience audience)
{
	int fd;

	*file = (struct outfile){};
	if (resolve_target(&file->target, path))
		return -1;
	file->path = alloc_string(path);
	fd = open_descriptor(file, audience);
	if (fd < 0) {
		log_error("cannot write %s: %m; choose another place with -o",
			  path);
		outfile_discard(file);
		return -1;
	}
	file->stream = alloc_check(fdopen(fd, "w"));
	return 0;
}

int outfile_protect(struct outfile *file, const char *input)
{
	struct stat output = file->target.status, status;

	if (!input || (!file->stream && fstat(STDOUT_FILENO, &output)) ||
	    !S_ISREG(output.st_mode) || stat(input, &status) ||
	    !same_inode(&output, &status))
		return 0;
	log_error("writing %s would replace %s; choose another name",
		  file->path ?: "standard output", input);
	outfile_discard(file);
	return -1;
}

int outfile_protect_program(struct outfile *file, char *const *command)
{
	/* A bare name is looked up in PATH, so it is not the file in this folder. */
	if (!command || !*command || !strchr(*command, '/'))
		return 0;
	return outfile_protect(file, *command);
}

/* Whether we created the file. We did not create a device or a pipe. */
static bool is_ours(const struct outfile *file)
{
	return file->temporary || file->whole_length;
}

static int publish(struct outfile *file)
{
	if (fflush(file->stream))
		return -1;
	if (ferror(file->stream)) {
		/* stdio has not kept the failed write's errno, so repeat a write to get it. */
		if (!is_ours(file) || write(fileno(file->stream), "", 1) >= 0)
			errno = EIO;
		return -1;
	}
	if (!file->temporary)
		return 0;
	if (fsync(fileno(file->stream)) ||
	    renameat(file->target.folder, file->temporary, file->target.folder,
		     file->target.name))
		return -1;
	free(file->temporary);
	file->temporary = NULL;
	return 0;
}

int outfile_checkpoint(struct outfile *file)
{
	bool can_be_cut = is_ours(file);

	if (publish(file)) {
		log_error("cannot write %s: %m; choose another place with -o",
			  file->path);
		outfile_discard(file);
		return -1;
	}
	if (can_be_cut)
		file->whole_length = ftello(file->stream);
	return 0;
}

int outfile_commit(struct outfile *file)
{
	int err = outfile_checkpoint(file);

	outfile_discard(file);
	return err;
}

void outfile_discard(struct outfile *file)
{
	if (file->stream) {
		__fpurge(file->stream);
		if (file->whole_length > 0 &&
		    ftruncate(fileno(file->stream), file->whole_length))
			log_warning(
				"cannot remove the incomplete report at the end of %s",
				file->path);
		fclose(file->stream);
	}
	if (file->temporary)
		unlinkat(file->target.folder, file->temporary, 0);
	safe_path_close(&file->target);
	free(file->temporary);
	free(file->path);
	*file = (struct outfile){};
}
