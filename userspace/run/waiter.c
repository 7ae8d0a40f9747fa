// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sleeps until something ends: a time, a process, or the user's patience.
 */
#include "run/waiter.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/syscalls.h"
#include "base/units.h"

/* How often a process is looked at, where nothing announces its end. */
#define LOOK_MS 20

enum slot {
	SLOT_SIGNAL,
	SLOT_PID,
	SLOT_STDOUT,
	SLOT_CALLER,
	SLOT_COUNT
};

static sigset_t first_mask;
static bool has_first_mask;

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) &&
	       action.sa_handler == SIG_IGN;
}

int waiter_open(struct waiter *waiter)
{
	sigset_t wanted, blocked;

	*waiter = (struct waiter){ .pid_fd = -1 };
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGINT);
	sigaddset(&wanted, SIGTERM);
	/* A blocked signal arrives even if ignored, which would defeat nohup. */
	if (!is_ignored(SIGHUP))
		sigaddset(&wanted, SIGHUP);

	blocked = wanted;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, has_first_mask ? NULL : &first_mask);
	has_first_mask = true;

	waiter->signal_fd = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
	waiter->is_open = waiter->signal_fd >= 0;
	return waiter->is_open ? 0 : log_error("cannot wait for signals: %m");
}

/* The signals stay blocked: a late one must not cut the clean-up short. */
void waiter_close(struct waiter *waiter)
{
	if (!waiter->is_open)
		return;
	waiter_watch(waiter, 0);
	close(waiter->signal_fd);
}

void waiter_restore_signals(void)
{
	if (has_first_mask)
		sigprocmask(SIG_SETMASK, &first_mask, NULL);
}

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

/* Like a pidfd, the file keeps to its process when the number is used again. */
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

bool waiter_try_watch(struct waiter *waiter, pid_t pid)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);
	bool has_pidfds = fd >= 0 || errno != ENOSYS;

	if (!has_pidfds)
		fd = open_status(pid);
	if (fd < 0)
		return false;
	if (waiter->pid_fd >= 0)
		close(waiter->pid_fd);
	waiter->pid_fd = fd;
	waiter->is_pidfd = has_pidfds;
	return true;
}

int waiter_watch(struct waiter *waiter, pid_t pid)
{
	if (waiter->pid_fd >= 0)
		close(waiter->pid_fd);
	waiter->pid_fd = -1;
	if (!pid || waiter_try_watch(waiter, pid))
		return 0;
	if (errno == ESRCH)
		return log_error(
			"pid %d does not exist; find the right one with ps",
			pid);
	if (errno == EINVAL || errno == ENOENT)
		return log_error(
			"%d is a thread; give its process, the Tgid in /proc/%d/status",
			pid, pid);
	return log_error("cannot watch pid %d: %m", pid);
}

static int time_left_ms(uint64_t deadline_ms)
{
	uint64_t now_ms = units_monotonic_ms();

	if (deadline_ms <= now_ms)
		return 0;
	return deadline_ms - now_ms < INT_MAX ? (int)(deadline_ms - now_ms) :
						INT_MAX;
}

static bool take_signal(struct waiter *waiter)
{
	struct signalfd_siginfo info;

	if (read(waiter->signal_fd, &info, sizeof(info)) != sizeof(info))
		return false;
	waiter->signal = (int)info.ssi_signo;
	return true;
}

enum wake waiter_wait(struct waiter *waiter, uint64_t deadline_ms, int fd)
{
	bool must_look = waiter->pid_fd >= 0 && !waiter->is_pidfd;
	struct pollfd slots[SLOT_COUNT] = {
		[SLOT_SIGNAL] = { waiter->signal_fd, POLLIN },
		[SLOT_PID] = { must_look ? -1 : waiter->pid_fd, POLLIN },
		/* With no events asked for, only an error or hang-up shows. */
		[SLOT_STDOUT] = { waiter->watch_stdout ? STDOUT_FILENO : -1 },
		[SLOT_CALLER] = { fd, POLLIN },
	};

	for (;;) {
		int wait_ms = time_left_ms(deadline_ms);

		if (must_look && wait_ms > LOOK_MS)
			wait_ms = LOOK_MS;
		if (poll(slots, SLOT_COUNT, wait_ms) < 0) {
			if (errno == EINTR)
				continue;
			return log_error("cannot wait: %m");
		}
		if (slots[SLOT_SIGNAL].revents && take_signal(waiter))
			return WAKE_SIGNAL;
		if (must_look ? has_ended(waiter->pid_fd) :
				slots[SLOT_PID].revents)
			return WAKE_EXIT;
		if (slots[SLOT_STDOUT].revents)
			return WAKE_PIPE_CLOSED;
		/* The deadline comes first, or a busy descriptor hides it. */
		if (!time_left_ms(deadline_ms))
			return WAKE_DEADLINE;
		if (slots[SLOT_CALLER].revents)
			return WAKE_READABLE;
	}
}
