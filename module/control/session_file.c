// SPDX-License-Identifier: GPL-2.0
/* The file through which a program holds tracking for as long as it lives. */
#include <linux/slab.h>
#include <linux/string.h>
#include <memalloc/abi.h>

#include "base/tagged.h"
#include "base/text.h"
#include "control/control.h"
#include "control/sessions.h"

struct session_file {
	struct memalloc_session session;
	struct memalloc_error error; /* Why the last command failed. */
};

static void show_session(struct seq_file *out, loff_t step)
{
	struct session_file *state = out->private;
	const char *role;
	u32 generation;

	role = memalloc_session_role(&state->session, &generation);
	memalloc_tagged_begin(out, "session");
	seq_printf(out, " version=%s role=%s generation=%u", MEMALLOC_VERSION,
		   role, generation);
	memalloc_tagged_text(out, "error", state->error.text);
	seq_putc(out, '\n');
}

static int open_session(const struct memalloc_file *entry, void *state)
{
	struct session_file *file = state;

	INIT_LIST_HEAD(&file->session.link);
	return 0;
}

static int run_command(struct memalloc_session *session, char *line,
		       struct memalloc_error *error)
{
	static const char *const commands[] = {
		[MEMALLOC_START] = "resume",
		[MEMALLOC_STOP] = "stop",
		[MEMALLOC_RESET] = "reset",
	};
	const char *word = strsep(&line, " ");
	int command = match_string(commands, ARRAY_SIZE(commands), word);

	if (!strcmp(word, "start"))
		return memalloc_session_start(session, line, error);
	if (!strcmp(word, "set"))
		return memalloc_session_set(session, line, error);
	if (command < 0 || line)
		return memalloc_fail(
			error, -EINVAL,
			"the command must be start, set, stop, resume or reset");
	return memalloc_session_command(session, command, error);
}

static int write_session(void *state, const char __user *data, size_t size)
{
	char *line = memalloc_text_copy_line(data, size, NULL);
	struct session_file *file = state;
	int err;

	if (IS_ERR(line))
		return memalloc_fail(
			&file->error, PTR_ERR(line),
			"a command must be one short line of text");
	err = run_command(&file->session, line, &file->error);
	if (!err)
		file->error.text[0] = '\0';
	kfree(line);
	return err;
}

static void release_session(void *state)
{
	struct session_file *file = state;

	memalloc_session_leave(&file->session);
}

const struct memalloc_file memalloc_session_file = {
	.name = "session",
	.state_bytes = sizeof(struct session_file),
	.open = open_session,
	.show = show_session,
	.write = write_session,
	.release = release_session,
};
