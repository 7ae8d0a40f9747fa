// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Speaks to the module's session file, through which a reader holds tracking.
 */
#include "kernel/session.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "kernel/tagged.h"

#define SESSION_PATH MEMALLOC_PROC_DIR "/session"

/* A setting that is not sent agrees with any tracking under way. */
static void put_number(FILE *out, const char *name, uint64_t value, bool always)
{
	if (value || always)
		fprintf(out, " %s=%" PRIu64, name, value);
}

static void put_text(FILE *out, const char *name, const char *value,
		     const char *otherwise)
{
	if (value || otherwise)
		tagged_write_field(out, name, value ?: otherwise);
}

static void put_filters(FILE *out, const struct tracking *tracking)
{
	bool strict = tracking->strict;
	const char *nothing = strict ? "" : NULL;

	if (tracking->pid || strict)
		fprintf(out, " pid=%d", tracking->pid ?: -1);
	put_number(out, "children", tracking->children, false);
	put_number(out, "min_size", tracking->min_size, strict);
	put_number(out, "max_size", tracking->max_size, strict);
	put_number(out, "sample_bytes", tracking->sample_bytes, strict);
	put_text(out, "allocators", tracking->allocators,
		 strict ? "all" : NULL);
	put_text(out, "cgroup", tracking->cgroup, nothing);
	put_text(out, "comm", tracking->comm, nothing);
	put_text(out, "cache", tracking->cache, nothing);
	if (tracking->no_user_pages)
		fputs(" user_pages=0", out);
}

char *session_start_command(const struct tracking *tracking)
{
	char *command;
	size_t length;
	FILE *out = alloc_check(open_memstream(&command, &length));

	fputs("start", out);
	put_number(out, "yield", tracking->yield, false);
	put_filters(out, tracking);
	put_number(out, "depth", tracking->depth, false);
	put_number(out, "max_memory_mb", tracking->max_memory_bytes / MIB,
		   false);
	put_text(out, "owners", tracking->owners, NULL);
	put_text(out, "frees_of", tracking->frees_of, NULL);
	put_text(out, "statistics", tracking->statistics, NULL);
	fclose(out);
	return alloc_check(command);
}

char *session_set_command(const char *name, const char *value)
{
	char *command;
	size_t length;
	FILE *out = alloc_check(open_memstream(&command, &length));

	fputs("set", out);
	tagged_write_field(out, name, value);
	fclose(out);
	return alloc_check(command);
}

int session_send(int fd, const char *command)
{
	log_debug("session: %s", command);
	if (strlen(command) >= MEMALLOC_LINE_MAX)
		return -E2BIG;
	return write(fd, command, strlen(command)) < 0 ? -errno : 0;
}

static void parse_status(struct tagged *text, struct session_status *status)
{
	const char *role = tagged_text(text, "role") ?: "";

	if (!strcmp(role, "holder"))
		status->role = KERNEL_ROLE_HOLDER;
	else if (!strcmp(role, "guest"))
		status->role = KERNEL_ROLE_GUEST;
	status->generation = tagged_u64(text, "generation");
	snprintf(status->error, sizeof(status->error), "%s",
		 tagged_text(text, "error") ?: "");
}

int session_read_status(int fd, struct session_status *status)
{
	/* An escaped byte takes four. */
	char line[4 * MEMALLOC_LINE_MAX];
	ssize_t length = pread(fd, line, sizeof(line), 0);
	struct tagged text;
	FILE *stream;

	*status = (struct session_status){ .role = KERNEL_ROLE_NONE };
	if (length <= 0)
		return log_error("cannot read " SESSION_PATH ": %s",
				 length ? strerror(errno) : "it is empty");
	stream = alloc_check(fmemopen(line, length, "r"));
	tagged_init(&text, stream, SESSION_PATH, false);
	if (tagged_next(&text))
		parse_status(&text, status);
	fclose(stream);
	return tagged_finish(&text);
}
