// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loads the module when it is needed, unloads what it loaded, and opens its
 * files.
 */
#include "kernel/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <memalloc/abi.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/sysfile.h"
#include "kernel/modfile.h"
#include "kernel/session.h"

/* Another reader may be loading or unloading it at this very moment. */
#define LOAD_TRIES 50
#define LOAD_RETRY_US 100000

/* "Y" if a reader has loaded the module, so that the last of them unloads it. */
#define AUTOCLEAN "/sys/module/" MEMALLOC_NAME "/parameters/autoclean"

static unsigned int users;
static bool loaded_here;
/* An open file keeps another reader from unloading the module under us. */
static int pin_fd = -1;

static int open_file(const char *name, int flags)
{
	char path[128];

	snprintf(path, sizeof(path), MEMALLOC_PROC_DIR "/%s", name);
	return open(path, flags | O_CLOEXEC);
}

/* The parts that a build of the module can leave out. Each has one file. */
static const struct part {
	const char *file;
	const char *name;
	const char *kbuild_switch;
} parts[] = {
	{ "heap", "heap tracking", "MEMALLOC_HEAP" },
	{ "peak", "the peak meter", "MEMALLOC_PEAK" },
	{ "io", "the io meter", "MEMALLOC_IO" },
	{},
};

static int refuse_file(const char *name)
{
	int err = errno;

	for (const struct part *part = parts; part->file; part++) {
		if (err == ENOENT && !strcmp(name, part->file))
			return log_error(
				"the loaded module was built without %s; build it with %s=y, and load it again",
				part->name, part->kbuild_switch);
	}
	if (err == EPERM && modfile_is_locked_out())
		return log_error(MODFILE_LOCKED_OUT);
	if (err == EACCES || err == EPERM)
		return log_error(
			"cannot open " MEMALLOC_PROC_DIR
			"/%s: %s; it takes CAP_SYS_ADMIN, outside any container, and no confidentiality lockdown",
			name, strerror(err));
	if (err == ENOENT)
		return log_error(
			"the loaded module has no " MEMALLOC_PROC_DIR
			"/%s; unload it with 'rmmod memalloc', and install both halves from one release",
			name);
	return log_error("cannot open " MEMALLOC_PROC_DIR "/%s: %s", name,
			 strerror(err));
}

static int pin_module(void)
{
	for (int tries = 0; tries < LOAD_TRIES; tries++) {
		int inserted;

		pin_fd = open_file("session", O_RDONLY);
		if (pin_fd >= 0)
			return 0;
		if (errno != ENOENT && errno != ENODEV)
			return refuse_file("session");
		inserted = modfile_insert();
		if (inserted < 0)
			return -1;
		loaded_here = inserted;
		if (!inserted)
			usleep(LOAD_RETRY_US);
	}
	errno = ENOENT;
	return refuse_file("session");
}

/* Tracking that a person started must go on, so the module then stays loaded. */
static bool is_held_by_a_person(void)
{
	FILE *status = fopen(MEMALLOC_PROC_DIR "/status", "re");
	bool is_held = false;
	char line[256];

	if (!status)
		return false;
	while (fgets(line, sizeof(line), status)) {
		if (!strncmp(line, "holder:", strlen("holder:")))
			is_held = !strstr(line, "none") && !strstr(line, "pid");
	}
	fclose(status);
	return is_held;
}

static void undo_loading(void)
{
	int err;

	if (!loaded_here && !sysfile_is(AUTOCLEAN, "Y"))
		return;
	loaded_here = false;
	if (is_held_by_a_person()) {
		sysfile_write(AUTOCLEAN, "N");
		log_warning(
			"the module is still in use and stays loaded; remove it later with 'rmmod memalloc'");
		return;
	}
	err = modfile_remove();
	if (err == -EBUSY || err == -EAGAIN) {
		log_info(
			"the module is in use, and the last reader will unload it");
	} else if (err && err != -ENOENT) {
		log_warning("cannot unload the module: %s", strerror(-err));
	} else {
		log_info("unloaded the module");
	}
}

static int check_release(void)
{
	struct session_status status;

	if (session_read_status(pin_fd, &status))
		return -1;
	if (status.is_same_release)
		return 0;
	if (loaded_here)
		return log_error(
			"the installed module is of another release than this reader (%s); install both from one release",
			MEMALLOC_VERSION);
	return log_error(
		"the loaded module is of another release than this reader (%s); stop whatever uses it, run 'rmmod memalloc', and try again",
		MEMALLOC_VERSION);
}

int loader_acquire(void)
{
	if (geteuid())
		return log_error(
			"tracking needs root; run the same command with sudo");
	if (!users && pin_module()) {
		undo_loading();
		return -1;
	}
	if (!users++ && check_release()) {
		loader_release();
		return -1;
	}
	return 0;
}

void loader_release(void)
{
	if (!users || --users)
		return;
	close(pin_fd);
	pin_fd = -1;
	undo_loading();
}

int loader_open(const char *name, int flags)
{
	int fd = open_file(name, flags);

	return fd < 0 ? refuse_file(name) : fd;
}

FILE *loader_open_report(const char *name, const char *request)
{
	int fd = loader_open(name, request ? O_RDWR : O_RDONLY);

	if (fd < 0)
		return NULL;
	if (request && write(fd, request, strlen(request)) < 0) {
		log_error(MEMALLOC_PROC_DIR "/%s refused '%.*s': %m", name,
			  (int)strcspn(request, "\n"), request);
		close(fd);
		return NULL;
	}
	return alloc_check(fdopen(fd, "r"));
}
