// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes, reclaims and removes a command's memory cgroup.
 *
 * The command must stay under the reader's limits, so its cgroup is a child of the
 * reader's if possible. But in version 2, only the root may have both processes and
 * children with the memory controller. Elsewhere the new cgroup is a sibling, and is
 * used only if the reader's has no limits.
 */
#include "host/memcg.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/cgroups.h"
#include "host/sysfile.h"

#define PREFIX "memalloc-check."
/* More than any kernel has, since the running one may be newer than our headers. */
#define BPF_ATTACH_TYPES 128
#define VALUE_MAX 4096

static const char *read_value(const char *folder, const char *name,
			      char value[VALUE_MAX])
{
	return sysfile_read(sysfile_path("%s/%s", folder, name).text, value,
			    VALUE_MAX);
}

static int write_value(const char *folder, const char *name, const char *value)
{
	return sysfile_write(sysfile_path("%s/%s", folder, name).text, value);
}

static bool holds_reader(const char *folder)
{
	struct sysfile pids = sysfile_open("%s/cgroup.procs", folder);
	bool found = false;

	while (sysfile_next(&pids))
		found |= strtol(pids.line, NULL, 10) == getpid();
	return found;
}

/* The folder of the reader's memory cgroup, for the caller to free; or NULL. */
static char *find_own_folder(bool *is_v1)
{
	char *own_folder = cgroups_own_folder("", is_v1);

	/* In a cgroup namespace the path may be relative to another root, so check it. */
	if (own_folder && holds_reader(own_folder))
		return own_folder;
	free(own_folder);
	return NULL;
}

/*
 * Remove the cgroups that killed readers have left behind, unless they still have
 * processes.
 */
static void remove_abandoned(const char *parent)
{
	char *pattern = alloc_printf("%s/" PREFIX "*", parent);
	glob_t found = {};

	glob(pattern, GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
		struct stat status;

		if (fd < 0)
			continue;
		/* A new cgroup has mode 0700 until its maker has locked it. */
		if (!fstat(fd, &status) && status.st_mode & 0001 &&
		    !flock(fd, LOCK_EX | LOCK_NB))
			rmdir(found.gl_pathv[i]);
		close(fd);
	}
	globfree(&found);
	free(pattern);
}

static int make_folder(struct memcg *memcg, const char *parent)
{
	char *folder = alloc_printf("%s/" PREFIX "XXXXXX", parent);

	remove_abandoned(parent);
	if (!mkdtemp(folder)) {
		free(folder);
		return -1;
	}
	memcg->folder = folder;
	memcg->lock_fd = open(folder, O_RDONLY | O_CLOEXEC);
	memcg->procs_fd =
		openat(memcg->lock_fd, "cgroup.procs", O_WRONLY | O_CLOEXEC);
	if (memcg->procs_fd < 0 || flock(memcg->lock_fd, LOCK_EX | LOCK_NB))
		return -1;
	/* A program of any user may want to read its limits. */
	return fchmod(memcg->lock_fd, 0755);
}

/* Whether a file is a setting. Some writable files show members or statistics instead. */
static bool is_setting(int folder_fd, const char *name)
{
	const char *suffix = strrchr(name, '.') ?: "";
	struct stat status;

	return !fstatat(folder_fd, name, &status, 0) &&
	       S_ISREG(status.st_mode) && (status.st_mode & 0600) == 0600 &&
	       strncmp(name, "cgroup.", strlen("cgroup.")) != 0 &&
	       strcmp(suffix, ".pressure") != 0 && strcmp(suffix, ".peak") != 0;
}

static bool has_bpf_programs(int folder_fd)
{
	for (int type = 0; type < BPF_ATTACH_TYPES; type++) {
		union bpf_attr request;

		memset(&request, 0, sizeof(request));
		request.query.target_fd = folder_fd;
		request.query.attach_type = type;
		if (!syscall(SYS_bpf, BPF_PROG_QUERY, &request,
			     sizeof(request)) &&
		    request.query.prog_cnt)
			return true;
	}
	return false;
}

/*
 * Whether the reader's cgroup has any limit: a setting that differs from the new
 * cgroup's, or a BPF program.
 */
static bool is_reader_limited(const struct memcg *memcg)
{
	char ours[VALUE_MAX], fresh[VALUE_MAX];
	DIR *own_folder = opendir(memcg->own_folder);
	const struct dirent *entry;
	bool is_limited;

	if (!own_folder)
		return true;
	/* systemd sets pids.max on nearly every unit, so copy that limit. */
	write_value(memcg->folder, "pids.max",
		    read_value(memcg->own_folder, "pids.max", ours));
	is_limited = has_bpf_programs(dirfd(own_folder));
	while (!is_limited && (entry = readdir(own_folder))) {
		const char *name = entry->d_name;

		is_limited = is_setting(dirfd(own_folder), name) &&
			     strcmp(read_value(memcg->own_folder, name, ours),
				    read_value(memcg->folder, name, fresh));
	}
	closedir(own_folder);
	return is_limited;
}

static const char *create_v1(struct memcg *memcg)
{
	char value[VALUE_MAX];

	/*
	 * Without use_hierarchy, a child escapes its parent's limits. The root, which
	 * alone has cgroup.sane_behavior, has no limits.
	 */
	if (strcmp(read_value(memcg->own_folder, "memory.use_hierarchy", value),
		   "1") != 0 &&
	    !*read_value(memcg->own_folder, "cgroup.sane_behavior", value))
		return "a new cgroup would escape this one's limits";
	return make_folder(memcg, memcg->own_folder) ? strerror(errno) : NULL;
}

static const char *create_v2(struct memcg *memcg, bool must_nest)
{
	char value[VALUE_MAX], *parent;
	int err;

	if (!strstr(read_value(memcg->own_folder, "cgroup.controllers", value),
		    "memory"))
		return "this cgroup has no memory controller";
	read_value(memcg->own_folder, "cgroup.subtree_control", value);
	if (!write_value(memcg->own_folder, "cgroup.subtree_control",
			 "+memory")) {
		memcg->has_enabled_memory = !strstr(value, "memory");
		return make_folder(memcg, memcg->own_folder) ? strerror(errno) :
							       NULL;
	}
	if (errno != EBUSY)
		return strerror(errno);
	if (must_nest || !strcmp(memcg->own_folder, CGROUPS_MOUNT "/"))
		return "the command must stay in this cgroup";

	parent = alloc_check(
		strndup(memcg->own_folder,
			strrchr(memcg->own_folder, '/') - memcg->own_folder));
	err = make_folder(memcg, parent);
	free(parent);
	if (err)
		return strerror(errno);
	return is_reader_limited(memcg) ?
		       "a new cgroup would escape this one's limits" :
		       NULL;
}

const char *memcg_create(struct memcg *memcg, bool must_nest)
{
	char options[VALUE_MAX];
	const char *obstacle;
	bool is_v1;

	*memcg = (struct memcg){ .own_folder = find_own_folder(&is_v1) };
	if (!memcg->own_folder)
		return "memalloc's own cgroup is not under " CGROUPS_MOUNT;
	if (strstr(read_value("/proc", "cmdline", options), "nokmem"))
		obstacle = "the kernel was booted with cgroup.memory=nokmem";
	else
		obstacle = is_v1 ? create_v1(memcg) :
				   create_v2(memcg, must_nest);
	if (obstacle)
		memcg_remove(memcg);
	else if (!is_v1)
		memcg->name = strrchr(memcg->folder, '/');
	return obstacle;
}

int memcg_add(const struct memcg *memcg, pid_t pid)
{
	if (memcg->folder && dprintf(memcg->procs_fd, "%d", pid) < 0)
		return log_error("cannot move the command to %s: %m",
				 memcg->folder);
	return 0;
}

int memcg_reclaim(const struct memcg *memcg)
{
	char bytes[VALUE_MAX];
	int err;

	if (!memcg->name)
		return write_value(memcg->folder, "memory.force_empty", "1");
	/* EAGAIN says that less could be freed than was asked for. */
	if (!write_value(memcg->folder, "memory.reclaim",
			 read_value(memcg->folder, "memory.current", bytes)) ||
	    errno == EAGAIN)
		return 0;
	/*
	 * Kernels before 5.19 lack memory.reclaim. memory.high works too, but throttles
	 * any process that is left.
	 */
	err = write_value(memcg->folder, "memory.high", "0");
	return write_value(memcg->folder, "memory.high", "max") ?: err;
}

/* Move any process that the command has left running into the reader's cgroup. */
static void move_processes_back(const struct memcg *memcg)
{
	struct sysfile pids = sysfile_open("%s/cgroup.procs", memcg->folder);

	while (sysfile_next(&pids))
		write_value(memcg->own_folder, "cgroup.procs", pids.line);
}

/*
 * Switch the memory controller off again, unless someone has begun to use it: another
 * check, or whoever has set a limit meanwhile.
 */
static void disable_memory(const char *own_folder)
{
	bool is_used = false;
	glob_t files = {};

	glob(sysfile_path("%s/*/memory.{max,high,min,low,swap.max}", own_folder)
		     .text,
	     GLOB_BRACE, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *path = files.gl_pathv[i];
		bool is_floor = strstr(path, "/memory.min") ||
				strstr(path, "/memory.low");

		is_used |= strstr(path, "/" PREFIX) ||
			   !sysfile_is(path, is_floor ? "0" : "max");
	}
	globfree(&files);
	if (!is_used)
		write_value(own_folder, "cgroup.subtree_control", "-memory");
}

void memcg_remove(struct memcg *memcg)
{
	if (memcg->folder) {
		move_processes_back(memcg);
		/* Each cached page would keep the removed cgroup in memory. */
		memcg_reclaim(memcg);
		if (rmdir(memcg->folder))
			log_warning("cannot remove %s: %m", memcg->folder);
		close(memcg->procs_fd);
		close(memcg->lock_fd);
	}
	if (memcg->has_enabled_memory)
		disable_memory(memcg->own_folder);
	free(memcg->folder);
	free(memcg->own_folder);
	*memcg = (struct memcg){};
}
