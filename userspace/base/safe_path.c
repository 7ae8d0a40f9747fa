// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Resolves a path one component at a time, and refuses any that another user could have
 * planted to redirect root's write.
 *
 * The kernel's fs.protected_symlinks is not enough: it may be off, it covers only sticky
 * folders, and it does not look at the middle of a path.
 */
#include "base/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

/* As in the kernel. */
#define LINKS_MAX 40

struct walk {
	const char *path;
	struct safe_path *resolved;
	/* An O_PATH descriptor of the current component, or -1. */
	int entry;
	int links;
};

static int follow_path(struct walk *walk, const char *path);

static int refuse(const struct walk *walk, int err)
{
	return log_error("cannot write %s: %s; choose another place with -o",
			 walk->path, strerror(err));
}

static bool is_trusted(uid_t owner)
{
	const char *sudo = getenv("SUDO_UID");
	uint64_t caller;

	return !owner || owner == geteuid() ||
	       (sudo && units_parse_number(sudo, &caller) && owner == caller);
}

static bool may_be_planted(const struct stat *entry, const struct stat *folder)
{
	if (is_trusted(folder->st_uid) && !(folder->st_mode & 0022))
		return false;
	/*
	 * A symlink, FIFO or device can redirect a write. If it has several hard links,
	 * its owner may not be who put it here.
	 */
	if (!S_ISREG(entry->st_mode) && !S_ISDIR(entry->st_mode))
		return !is_trusted(entry->st_uid) || entry->st_nlink > 1;
	return (folder->st_mode & (0002 | S_ISVTX)) &&
	       !is_trusted(entry->st_uid) && entry->st_uid != folder->st_uid;
}

static int open_entry(struct walk *walk, int flags)
{
	struct safe_path *resolved = walk->resolved;

	if (walk->entry >= 0)
		close(walk->entry);
	resolved->status = (struct stat){};
	flags |= O_PATH | O_CLOEXEC;
	/* Without O_DIRECTORY, the automounter would not be called. */
	walk->entry =
		openat(resolved->folder, resolved->name, flags | O_DIRECTORY);
	if (walk->entry < 0 && errno == ENOTDIR)
		walk->entry = openat(resolved->folder, resolved->name, flags);
	if (walk->entry < 0)
		return errno == ENOENT ? 0 : refuse(walk, errno);
	return fstat(walk->entry, &resolved->status) ? refuse(walk, errno) : 0;
}

static int follow_link(struct walk *walk)
{
	struct safe_path *resolved = walk->resolved;
	char target[PATH_MAX] = "";
	struct stat status;

	/* Treat a dangling symlink as absent, so that the output replaces the link itself. */
	if (fstatat(resolved->folder, resolved->name, &status, 0) &&
	    errno == ENOENT) {
		resolved->status = (struct stat){};
		return 0;
	}
	if (++walk->links > LINKS_MAX)
		return refuse(walk, ELOOP);
	if (readlinkat(walk->entry, "", target, sizeof(target) - 1) < 0)
		return refuse(walk, errno);
	return follow_path(walk, target);
}

static int follow_name(struct walk *walk, const char *name)
{
	struct safe_path *resolved = walk->resolved;
	struct statfs system;
	struct stat folder;
	bool is_link;

	free(resolved->name);
	resolved->name = alloc_string(name);
	if (open_entry(walk, O_NOFOLLOW))
		return -1;
	if (fstat(resolved->folder, &folder) ||
	    fstatfs(resolved->folder, &system))
		return refuse(walk, errno);
	is_link = S_ISLNK(resolved->status.st_mode);

	/*
	 * Nobody can plant a link in /proc. Let the kernel follow it, since it may lead
	 * to a pipe, which has no path.
	 */
	resolved->is_proc_link = is_link && system.f_type == PROC_SUPER_MAGIC;
	if (resolved->is_proc_link)
		return open_entry(walk, 0);
	if (resolved->status.st_mode && strcmp(name, "..") != 0 &&
	    may_be_planted(&resolved->status, &folder))
		return log_error(
			"cannot write %s: another user may have planted '%s'; remove it, or choose another place",
			walk->path, name);
	return is_link ? follow_link(walk) : 0;
}

static int enter(struct walk *walk, int at, const char *name)
{
	int folder = openat(at, name, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return refuse(walk, errno);
	if (walk->resolved->folder != AT_FDCWD)
		close(walk->resolved->folder);
	walk->resolved->folder = folder;
	return 0;
}

static int follow_path(struct walk *walk, const char *path)
{
	char *names = alloc_string(path), *rest = names;
	int err = enter(walk, walk->resolved->folder, *path == '/' ? "/" : ".");

	while (!err && rest) {
		const char *name = strsep(&rest, "/");

		err = follow_name(walk, *name ? name : ".");
		if (!err && rest)
			err = walk->resolved->status.st_mode ?
				      enter(walk, walk->entry, ".") :
				      refuse(walk, ENOENT);
	}
	free(names);
	return err;
}

int safe_path_resolve(struct safe_path *resolved, const char *path)
{
	struct walk walk = { path, resolved, .entry = -1 };
	int err;

	*resolved = (struct safe_path){ AT_FDCWD, alloc_string("") };
	err = *path ? follow_path(&walk, path) : refuse(&walk, ENOENT);
	if (walk.entry >= 0)
		close(walk.entry);
	if (err)
		safe_path_close(resolved);
	return err;
}

void safe_path_close(struct safe_path *resolved)
{
	if (resolved->name && resolved->folder != AT_FDCWD)
		close(resolved->folder);
	free(resolved->name);
	*resolved = (struct safe_path){};
}
