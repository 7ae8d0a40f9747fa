// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Speaks to the module's session file, through which a reader holds tracking.
 */
#include "kernel/session.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "kernel/tagged.h"

#define SESSION_PATH MEMALLOC_PROC_DIR "/session"

char *session_start_command(const struct tracking *tracking)
{
	char *command;
	size_t length;
	FILE *out = alloc_check(open_memstream(&command, &length));

	fputs("start", out);
	/* A setting that is not sent agrees with any tracking under way. */
	for (const struct setting *s = settings; s->key; s++) {
		char *value = tracking_value(tracking, s);

		if (value && !(s->flags & SETTING_LOCAL))
			tagged_write_field(out, s->key, value);
		else if (tracking->strict && s->flags & SETTING_STRICT)
			tagged_write_field(out, s->key, s->neutral);
		free(value);
	}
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
	status->is_same_release =
		!strcmp(tagged_text(text, "version") ?: "", MEMALLOC_VERSION);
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
