// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * /proc/vmstat counts every kill. Only the kernel's log has the names, and it may
 * be unreadable or overwritten.
 */
#include "host/oom_kills.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <syslog.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "host/sysfile.h"

#define NAMED_MAX 100
#define RECORD_BYTES 8192
/* The kernel counts a kill just before it logs it. */
#define LOG_WAIT_MS 100
#define KILLED "Killed process "
/* How /dev/kmsg writes a newline within a record. */
#define NEWLINE "\\x0a"

static uint64_t count_since_boot(void)
{
	return sysfile_number("/proc/vmstat", "oom_kill ", 0);
}

void oom_kills_open(struct oom_kills *kills)
{
	*kills = (struct oom_kills){
		.is_open = true,
		.count_before = count_since_boot(),
		.log_fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC),
	};
	if (kills->log_fd >= 0)
		lseek(kills->log_fd, 0, SEEK_END);
}

static void clear_kill(struct incident *kill)
{
	free((char *)kill->command);
	free((char *)kill->cgroup);
	free((char *)kill->limit_cgroup);
	*kill = (struct incident){};
}

void oom_kills_clear(struct oom_kills *kills)
{
	while (kills->named_count)
		clear_kill(&kills->named[--kills->named_count]);
	kills->count_before += kills->count;
	kills->count = 0;
}

void oom_kills_close(struct oom_kills *kills)
{
	if (kills->is_open && kills->log_fd >= 0)
		close(kills->log_fd);
	oom_kills_clear(kills);
	clear_kill(&kills->next);
	free(kills->named);
	*kills = (struct oom_kills){};
}

/* A copy of what stands between two marks, with \xNN undone; or NULL. */
static char *text_between(const char *line, const char *start, const char *end)
{
	const char *from = strstr(line, start);
	const char *to = from ? strstr(from + strlen(start), end) : NULL;
	char *text, *next;

	if (!to)
		return NULL;
	text = alloc_zeroed(to - from, 1);
	from += strlen(start);
	for (next = text; from < to; from++, next++) {
		if (sscanf(from, "\\x%2hhx", next) == 1)
			from += strlen(NEWLINE) - 1;
		else
			*next = *from;
	}
	return text;
}

static uint64_t kilobytes_after(const char *line, const char *key)
{
	const char *at = strstr(line, key);

	return at ? strtoull(at + strlen(key), NULL, 10) * KIB : 0;
}

/* The cgroup's memory.stat, of either version. It may be one record, or one a line. */
static void parse_charges(struct oom_kills *kills, const char *line)
{
	const struct {
		const char *key;
		uint64_t *bytes;
	} keys[] = {
		{ "anon ", &kills->next.charged_anonymous_bytes },
		{ "total_rss ", &kills->next.charged_anonymous_bytes },
		{ "shmem ", &kills->next.charged_shared_bytes },
		{ "total_shmem ", &kills->next.charged_shared_bytes },
		{ "file ", &kills->file_bytes },
		{ "total_cache ", &kills->file_bytes },
	};

	for (;; line += strlen(NEWLINE)) {
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
			if (sysfile_begins(line, keys[i].key))
				*keys[i].bytes = strtoull(
					line + strlen(keys[i].key), NULL, 10);
		}
		line = strstr(line, NEWLINE);
		if (!line)
			return;
	}
}

/* "oom-kill:constraint=CONSTRAINT_NONE,...,oom_memcg=/a,task_memcg=/a/b,task=..." */
static void parse_context(struct incident *kill, const char *line)
{
	free((char *)kill->limit_cgroup);
	free((char *)kill->cgroup);
	kill->limit_cgroup = text_between(line, ",oom_memcg=", ",task_memcg=");
	kill->cgroup = text_between(line, ",task_memcg=", ",task=");
	if (strstr(line, "=CONSTRAINT_CPUSET,") ||
	    strstr(line, "=CONSTRAINT_MEMORY_POLICY,"))
		kill->kind = INCIDENT_NODE_KILL;
}

/* "CAUSE: Killed process PID (NAME) total-vm:8kB, anon-rss:4kB, ..." */
static void parse_victim(struct oom_kills *kills, const char *line)
{
	const char *victim = strstr(line, KILLED) + strlen(KILLED);
	struct incident *kill = &kills->next;
	uint64_t user_bytes = kill->charged_anonymous_bytes + kills->file_bytes;

	kill->command = text_between(victim, " (", ") total-vm:");
	if (!kill->command || kills->named_count == NAMED_MAX) {
		clear_kill(kill);
		return;
	}
	if (sysfile_begins(line, "Memory cgroup"))
		kill->kind = INCIDENT_CGROUP_KILL;
	else if (kill->kind != INCIDENT_NODE_KILL)
		kill->kind = INCIDENT_HOST_KILL;
	kill->time_ms = units_wall_clock_ms();
	kill->victims = 1;
	kill->pid = strtoul(victim, NULL, 10);
	victim = strstr(victim, ") total-vm:");
	kill->anonymous_bytes = kilobytes_after(victim, "anon-rss:");
	kill->shared_bytes = kilobytes_after(victim, "shmem-rss:");
	if (kill->limit_bytes)
		kill->charged_kernel_bytes =
			MAX(kills->usage_bytes, user_bytes) - user_bytes;
	*ARRAY_APPEND(kills->named, kills->named_count) = *kill;
	*kill = (struct incident){};
}

/* When kills come fast, the kernel leaves out all but the line about the victim. */
void oom_kills_parse(struct oom_kills *kills, const char *record)
{
	long priority = strtol(record, NULL, 10);
	const char *line = strchr(record, ';');

	/* Programs can write to the log too, but never with the kernel's facility. */
	if (LOG_FAC(priority) != LOG_KERN || !line++)
		return;
	if (priority == LOG_ERR && strstr(line, KILLED)) {
		parse_victim(kills, line);
	} else if (strstr(line, " invoked oom-killer: ")) {
		clear_kill(&kills->next);
	} else if (sysfile_begins(line, "oom-kill:")) {
		parse_context(&kills->next, line);
	} else if (sysfile_begins(line, "memory: usage ")) {
		kills->usage_bytes = kilobytes_after(line, "usage ");
		kills->next.limit_bytes = kilobytes_after(line, "limit ");
	} else if (kills->next.limit_bytes) {
		parse_charges(kills, line);
	}
}

void oom_kills_update(struct oom_kills *kills)
{
	struct pollfd log = { kills->log_fd, POLLIN };
	uint64_t known = kills->count;
	char record[RECORD_BYTES];
	bool may_wait;
	ssize_t length;

	if (!kills->is_open)
		return;
	kills->count = count_since_boot() - kills->count_before;
	may_wait = kills->count > known;
	while (kills->named_count < kills->count) {
		length = read(kills->log_fd, record, sizeof(record) - 1);
		if (length > 0) {
			record[length] = '\0';
			oom_kills_parse(kills, record);
		} else if (length < 0 && errno == EAGAIN && may_wait) {
			poll(&log, 1, LOG_WAIT_MS);
			may_wait = false;
		} else if (!length || errno != EPIPE) {
			/*
			 * EPIPE only means that some records were overwritten, so read
			 * on then.
			 */
			break;
		}
	}
}

char *oom_kills_describe(const struct oom_kills *kills)
{
	char *text = alloc_printf("the OOM killer ended %" PRIu64
				  " %s during the watch",
				  kills->count,
				  kills->count == 1 ? "process" : "processes");

	for (size_t i = 0; i < kills->named_count; i++) {
		const struct incident *kill = &kills->named[i];

		alloc_append(&text, "%s pid %u (%s)%s", i ? "," : ":",
			     kill->pid, kill->command,
			     kill->kind == INCIDENT_CGROUP_KILL ?
				     " at its cgroup's limit" :
				     "");
	}
	if (kills->named_count < kills->count)
		alloc_append(&text, "; for %s, see the kernel's log",
			     kills->named_count ? "the others" : "the names");
	return text;
}
