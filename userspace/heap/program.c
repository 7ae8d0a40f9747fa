// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows a path through "#!" lines to an ELF file and its loader. */
#include "heap/program.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/syscalls.h"
#include "symbols/elf.h"

/* The kernel's limits: on a "#!" line, and on scripts, program and loader. */
#define SCRIPT_LINE_MAX 256
#define CHAIN_MAX 7

#define SELF "/proc/self/"

static bool is_our_root(int folder)
{
	struct stat ours, theirs;

	return !stat("/", &ours) && !fstat(folder, &theirs) &&
	       ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/* Finds a path as the thread would, whatever its root. Opens nothing yet. */
static int locate(pid_t tid, const char *path)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = path[0] == '/' ? RESOLVE_IN_ROOT : 0,
	};
	char start[64];
	int folder, fd;

	if (!strncmp(path, SELF, strlen(SELF))) {
		snprintf(start, sizeof(start), "/proc/%d/%s", tid,
			 path + strlen(SELF));
		return open(start, O_PATH | O_CLOEXEC);
	}
	snprintf(start, sizeof(start), "/proc/%d/%s", tid,
		 path[0] == '/' ? "root" : "cwd");
	folder = open(start, O_PATH | O_CLOEXEC);
	if (folder < 0)
		return -1;
	fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));
	/* Before 5.6, a link in another root would lead into ours. */
	if (fd < 0 && errno == ENOSYS && (!how.resolve || is_our_root(folder)))
		fd = openat(folder,
			    path[0] == '/' ? path + strspn(path, "/") : path,
			    O_PATH | O_CLOEXEC);
	close(folder);
	return fd;
}

/* The path is the target's choice: never open a device or a FIFO for it. */
static int open_program(pid_t tid, const char *path)
{
	int place = locate(tid, path), fd = -1;
	struct stat status;
	char again[64];

	if (place < 0)
		return -1;
	snprintf(again, sizeof(again), "/proc/self/fd/%d", place);
	if (!fstat(place, &status) && S_ISREG(status.st_mode) &&
	    (status.st_mode & 0111))
		fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(place);
	return fd;
}

/* What runs a file that is not ELF. Without "#!", callers try the shell. */
static char *script_interpreter(int fd)
{
	char line[SCRIPT_LINE_MAX + 1] = "";
	char *start = line + 2;

	if (pread(fd, line, SCRIPT_LINE_MAX, 0) < 2 || line[0] != '#' ||
	    line[1] != '!')
		return alloc_string("/bin/sh");
	start += strspn(start, " \t");
	start[strcspn(start, " \t\n")] = '\0';
	return alloc_string(start);
}

/* Gives the path of the file that comes after this one, or NULL. */
static char *visit_file(int fd, program_visitor *visit, void *data)
{
	struct elf_file file;
	char *next;

	if (!elf_file_open(&file, fd))
		return script_interpreter(fd);
	visit(fd, file.interpreter, data);
	next = file.interpreter ? alloc_string(file.interpreter) : NULL;
	elf_file_close(&file);
	return next;
}

static bool visit_path(pid_t tid, const char *path, program_visitor *visit,
		       void *data)
{
	char *next = alloc_string(path);
	int length;

	for (length = 0; next && length < CHAIN_MAX; length++) {
		int fd = open_program(tid, next);

		if (fd < 0)
			break;
		free(next);
		next = visit_file(fd, visit, data);
		close(fd);
	}
	free(next);
	return length > 0;
}

void program_visit(pid_t tid, const char *command, const char *folders,
		   program_visitor *visit, void *data)
{
	char *copy, *rest;
	bool found = false;

	if (!folders || strchr(command, '/')) {
		visit_path(tid, command, visit, data);
		return;
	}
	copy = alloc_string(folders);
	for (rest = copy; rest && !found;) {
		const char *folder = strsep(&rest, ":");
		char *path =
			alloc_printf("%s/%s", *folder ? folder : ".", command);

		found = visit_path(tid, path, visit, data);
		free(path);
	}
	free(copy);
}
