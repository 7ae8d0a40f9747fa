// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Starts, reads and stops a measurement that an open file holds.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "kernel/loader.h"
#include "kernel/watch.h"

static int send_command(const struct watch *watch, const char *command)
{
	if (write(watch->fd, command, strlen(command)) >= 0)
		return 0;
	if (errno == EOPNOTSUPP)
		return log_error(
			"this kernel lacks the tracepoints that %s needs",
			watch->name);
	if (errno == ENOMEM)
		return log_error(
			"no room for the tables of %s; raise /proc/memalloc/max_memory_mb",
			watch->name);
	return log_error("the module refused '%s' for %s: %m", command,
			 watch->name);
}

static int start(const struct watch *watch)
{
	char command[80] = "start", *end = strchr(command, '\0');

	if (watch->slots)
		end += sprintf(end, " slots=%" PRIu64, watch->slots);
	if (watch->records)
		sprintf(end, " records=%" PRIu64, watch->records);
	return send_command(watch, command);
}

int watch_open(struct watch *watch)
{
	if (loader_acquire())
		return -1;
	watch->fd = loader_open(watch->name, O_RDWR);
	if (watch->fd < 0) {
		loader_release();
		return -1;
	}
	if (start(watch)) {
		watch_close(watch);
		return -1;
	}
	return 0;
}

static int parse_batch(struct watch *watch)
{
	struct tagged text;
	FILE *stream;
	int err, fd;

	fd = fcntl(watch->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return log_error("cannot read %s: %m", watch->name);
	stream = alloc_check(fdopen(fd, "r"));
	rewind(stream);
	tagged_init(&text, stream, watch->name, true);
	watch->parse(&text, watch->target);
	err = tagged_finish(&text);
	fclose(stream);
	return err;
}

int watch_read(struct watch *watch)
{
	/* Without "done", the batch would take up room until the next read. */
	if (send_command(watch, "next") || parse_batch(watch))
		return -1;
	return send_command(watch, "done");
}

int watch_finish(struct watch *watch)
{
	/* Stopping queues whatever is under way, so make room for it first. */
	if (watch_read(watch) || send_command(watch, "stop"))
		return -1;
	return watch_read(watch);
}

void watch_close(struct watch *watch)
{
	close(watch->fd);
	loader_release();
}
