// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A loader that cannot use the library would complain of it, or leave it in the
 * program's environment.
 */
#include "base/installed.h"
#include "heap/launch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "heap/program.h"
#include "preload/shared.h"

#define LIBRARY "libmemalloc_heap.so"

#ifdef __aarch64__
#define LOADER "/lib/ld-linux-aarch64.so.1"
#else
#define LOADER "/lib64/ld-linux-x86-64.so.2"
#endif

struct examination {
	struct images *images;
	struct launch launch;
	bool is_musl;
};

static void take_file(int fd, const char *interpreter, void *data)
{
	struct examination *examination = data;
	struct launch *launch = &examination->launch;
	struct image *image =
		images_add(examination->images, fcntl(fd, F_DUPFD_CLOEXEC, 0));

	if (launch->program) {
		launch->loader = image;
		return;
	}
	launch->program = image;
	examination->is_musl = interpreter && strstr(interpreter, "/ld-musl-");
}

/* The library was built for this C library, and an older one could refuse it. */
static bool is_usual_loader(const struct image *loader)
{
	struct stat usual;

	return !stat(LOADER, &usual) && usual.st_ino == loader->inode &&
	       usual.st_dev == loader->device;
}

static bool gains_privilege(const struct image *program)
{
	struct stat status;

	return fstat(program->fd, &status) ||
	       status.st_mode & (S_ISUID | S_ISGID) ||
	       fgetxattr(program->fd, "security.capability", NULL, 0) > 0;
}

static const char *find_obstacle(const struct examination *examination)
{
	const struct launch *launch = &examination->launch;
	const struct contents *contents = image_contents(launch->program);

	if (!contents->is_native)
		return "it is 32-bit code, or code for another machine";
	if (!launch->loader)
		return "it is linked statically";
	if (!examination->is_musl && !is_usual_loader(launch->loader))
		return "it has a C library of its own";
	if (gains_privilege(launch->program))
		return "it is setuid, setgid or has capabilities";
	return contents->needs_sanitizer ? "it is built with a sanitizer" :
					   NULL;
}

struct launch launch_examine(struct images *images, pid_t tid,
			     const char *command, const char *folders)
{
	struct examination examination = { images };

	program_visit(tid, command, folders, take_file, &examination);
	if (examination.launch.program)
		examination.launch.obstacle = find_obstacle(&examination);
	return examination.launch;
}

bool launch_needs_uprobes(const struct launch *launch)
{
	return launch->obstacle ||
	       (launch->program && launch->program->contents.has_private_heap);
}

/* Packages install libraries without the x bits, so those say nothing. */
char *launch_find_library(void)
{
	char *library = installed_find(LIBRARY, MEMALLOC_LIBDIR "/" LIBRARY);
	struct statvfs mount;

	if (!strpbrk(library, ": ") && !access(library, R_OK) &&
	    !statvfs(library, &mount) && !(mount.f_flag & ST_NOEXEC))
		return library;
	log_info("%s cannot be preloaded", library);
	free(library);
	return NULL;
}
