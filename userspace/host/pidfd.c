// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Uses a pidfd; or before 5.3, which has none, the status file in /proc.
 */
#include "host/pidfd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/syscalls.h"

/* A number in the status file of a process, or -1 once that has been reaped. */
static long status_number(int fd, const char *name, bool *is_zombie)
{
	char text[16384];
	ssize_t length = pread(fd, text, sizeof(text) - 1, 0);
	const char *line;

	text[length > 0 ? length : 0] = '\0';
	line = strstr(text, name);
	*is_zombie = strstr(text, "\nState:\tZ");
	return line ? strtol(line + strlen(name), NULL, 10) : -1;
}

/* A main thread that has ended is a zombie even while others run. */
static bool has_ended(int status_fd)
{
	bool is_zombie;
	long threads = status_number(status_fd, "\nThreads:", &is_zombie);

	return threads < 0 ? errno == ESRCH : is_zombie && threads <= 1;
}

/* Like a pidfd, the open file refers to the same process even if the pid is reused. */
static int open_status(pid_t pid)
{
	char *path = alloc_printf("/proc/%d/status", pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool is_zombie;
	long process;

	if (fd < 0 && errno == ENOENT)
		errno = ESRCH;
	free(path);
	if (fd < 0)
		return -1;
	process = status_number(fd, "\nTgid:", &is_zombie);
	if (process == pid)
		return fd;
	close(fd);
	errno = process < 0 ? ESRCH : EINVAL;
	return -1;
}

struct pidfd pidfd_open_process(pid_t pid)
{
	struct pidfd pidfd = { (int)syscall(SYS_pidfd_open, pid, 0) };

	/* A container's seccomp filter may refuse a call that it does not know. */
	pidfd.can_poll = pidfd.fd >= 0 || (errno != ENOSYS && errno != EPERM);
	if (!pidfd.can_poll)
		pidfd.fd = open_status(pid);
	pidfd.has_ended = pidfd.fd < 0 && errno == ESRCH;
	return pidfd;
}

void pidfd_close(struct pidfd *pidfd)
{
	if (pidfd->fd >= 0)
		close(pidfd->fd);
	*pidfd = (struct pidfd){ -1 };
}

void pidfd_look(struct pidfd *pidfds, size_t count)
{
	struct pollfd *slots = alloc_zeroed(count, sizeof(*slots));

	for (size_t i = 0; i < count; i++)
		slots[i] =
			(struct pollfd){ pidfds[i].can_poll ? pidfds[i].fd : -1,
					 POLLIN };
	poll(slots, count, 0);
	for (size_t i = 0; i < count; i++)
		pidfds[i].has_ended |=
			slots[i].revents ||
			(pidfds[i].fd >= 0 && !pidfds[i].can_poll &&
			 has_ended(pidfds[i].fd));
	free(slots);
}
