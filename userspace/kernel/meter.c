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
#include "kernel/meter.h"

static int send_command(const struct meter *meter, const char *command)
{
	if (write(meter->fd, command, strlen(command)) >= 0)
		return 0;
	if (errno == EOPNOTSUPP)
		return log_error(
			"this kernel lacks the tracepoints that %s needs",
			meter->name);
	if (errno == ENOMEM)
		return log_error(
			"no room for the tables of %s; raise /proc/memalloc/max_memory_mb, unless the host is short of memory",
			meter->name);
	return log_error("the module refused '%s' for %s: %m", command,
			 meter->name);
}

static int start(const struct meter *meter)
{
	char command[80] = "start", *end = strchr(command, '\0');

	if (meter->slots)
		end += sprintf(end, " slots=%" PRIu64, meter->slots);
	if (meter->records)
		sprintf(end, " records=%" PRIu64, meter->records);
	return send_command(meter, command);
}

int meter_open(struct meter *meter)
{
	if (loader_acquire())
		return -1;
	meter->fd = loader_open(meter->name, O_RDWR);
	if (meter->fd < 0) {
		loader_release();
		return -1;
	}
	if (start(meter)) {
		meter_close(meter);
		return -1;
	}
	return 0;
}

static int parse_batch(struct meter *meter)
{
	struct tagged text;
	FILE *stream;
	int err, fd;

	fd = fcntl(meter->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return log_error("cannot read %s: %m", meter->name);
	stream = alloc_check(fdopen(fd, "r"));
	rewind(stream);
	tagged_init(&text, stream, meter->name, true);
	meter->parse(&text, meter->target);
	err = tagged_finish(&text);
	fclose(stream);
	return err;
}

int meter_read(struct meter *meter)
{
	/* Without "done", the batch would take up room until the next read. */
	if (send_command(meter, "next") || parse_batch(meter))
		return -1;
	return send_command(meter, "done");
}

int meter_finish(struct meter *meter)
{
	/* Stopping queues whatever is under way, so make room for it first. */
	if (meter_read(meter) || send_command(meter, "stop"))
		return -1;
	return meter_read(meter);
}

void meter_close(struct meter *meter)
{
	close(meter->fd);
	loader_release();
}
