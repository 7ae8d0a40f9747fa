// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits for a deadline, a signal, the end of a process, or a descriptor.
 */
#include "run/waiter.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/units.h"

/* How often to check on a process, on kernels without pidfds. */
#define POLL_MS 20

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

	*waiter = (struct waiter){ .process.fd = -1 };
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

bool waiter_try_watch(struct waiter *waiter, pid_t pid)
{
	struct pidfd process = pidfd_open_process(pid);

	if (process.fd < 0)
		return false;
	pidfd_close(&waiter->process);
	waiter->process = process;
	return true;
}

int waiter_watch(struct waiter *waiter, pid_t pid)
{
	pidfd_close(&waiter->process);
	if (!pid || waiter_try_watch(waiter, pid))
		return 0;
	if (errno == ESRCH)
		return log_error(
			"pid %d does not exist; find the right one with ps",
			pid);
	if (errno == EINVAL || errno == ENOENT)
		return log_error(
			"%d is a thread; give its process id, which is the Tgid in /proc/%d/status",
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
	bool lacks_pidfd = waiter->process.fd >= 0 && !waiter->process.can_poll;
	struct pollfd slots[SLOT_COUNT] = {
		[SLOT_SIGNAL] = { waiter->signal_fd, POLLIN },
		[SLOT_PID] = { lacks_pidfd ? -1 : waiter->process.fd, POLLIN },
		/* With no events asked for, only an error or hang-up shows. */
		[SLOT_STDOUT] = { waiter->watch_stdout ? STDOUT_FILENO : -1 },
		[SLOT_CALLER] = { fd, POLLIN },
	};

	for (;;) {
		int wait_ms = time_left_ms(deadline_ms);

		if (lacks_pidfd && wait_ms > POLL_MS)
			wait_ms = POLL_MS;
		if (poll(slots, SLOT_COUNT, wait_ms) < 0) {
			if (errno == EINTR)
				continue;
			return log_error("cannot wait: %m");
		}
		if (slots[SLOT_SIGNAL].revents && take_signal(waiter))
			return WAKE_SIGNAL;
		if (lacks_pidfd)
			pidfd_look(&waiter->process, 1);
		if (waiter->process.has_ended || slots[SLOT_PID].revents)
			return WAKE_EXIT;
		if (slots[SLOT_STDOUT].revents)
			return WAKE_PIPE_CLOSED;
		/*
		 * Check the deadline first, or a descriptor that is always readable
		 * would hide it.
		 */
		if (!time_left_ms(deadline_ms))
			return WAKE_DEADLINE;
		if (slots[SLOT_CALLER].revents)
			return WAKE_READABLE;
	}
}
