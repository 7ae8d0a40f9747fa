// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * /proc/vmstat counts every kill. Only the kernel's log has the names, and it may
 * be unreadable or overwritten.
 */
#include "host/oom_kills.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/sysfile.h"

#define NAMES_MAX 100
#define RECORD_BYTES 8192
#define KILLED "Killed process "

static uint64_t count_since_boot(void)
{
	return sysfile_number("/proc/vmstat", "oom_kill ", 0);
}

void oom_kills_open(struct oom_kills *kills)
{
	*kills = (struct oom_kills){
		.is_open = true,
		.count_at_open = count_since_boot(),
		.log_fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC),
	};
	if (kills->log_fd >= 0)
		lseek(kills->log_fd, 0, SEEK_END);
}

void oom_kills_close(struct oom_kills *kills)
{
	if (kills->is_open && kills->log_fd >= 0)
		close(kills->log_fd);
	free(kills->names);
	*kills = (struct oom_kills){};
}

/* A record reads "PRIORITY,...;CAUSE: Killed process PID (NAME) total-vm:...". */
void oom_kills_parse(struct oom_kills *kills, const char *record)
{
	const char *victim = strstr(record, KILLED), *end, *cgroup;

	/* Programs can write to the log too, but never with the kernel's facility. */
	if (strtol(record, NULL, 10) != (LOG_KERN | LOG_ERR) || !victim ||
	    kills->named == NAMES_MAX)
		return;
	victim += strlen(KILLED);
	end = strstr(victim, " total-vm:");
	cgroup = strstr(record, ";Memory cgroup");
	if (end)
		alloc_append(&kills->names, "%spid %.*s%s",
			     kills->named++ ? ", " : "", (int)(end - victim),
			     victim, cgroup ? " at its cgroup's limit" : "");
}

void oom_kills_update(struct oom_kills *kills)
{
	char record[RECORD_BYTES];
	ssize_t length;

	if (!kills->is_open)
		return;
	kills->count = count_since_boot() - kills->count_at_open;
	while (kills->named < kills->count) {
		length = read(kills->log_fd, record, sizeof(record) - 1);
		/* Some records were overwritten, and the next read goes on after them. */
		if (length < 0 && errno == EPIPE)
			continue;
		if (length <= 0)
			break;
		record[length] = '\0';
		oom_kills_parse(kills, record);
	}
}

char *oom_kills_describe(const struct oom_kills *kills)
{
	char *text = alloc_printf("the OOM killer ended %" PRIu64
				  " %s during the watch",
				  kills->count,
				  kills->count == 1 ? "process" : "processes");

	if (kills->named)
		alloc_append(&text, ": %s", kills->names);
	if (kills->named < kills->count)
		alloc_append(&text, "; for %s, see the kernel's log",
			     kills->named ? "the others" : "which");
	return text;
}
