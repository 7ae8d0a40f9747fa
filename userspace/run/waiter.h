/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Waits for a deadline, a signal, the end of a process, or a descriptor.
 */
#ifndef RUN_WAITER_H
#define RUN_WAITER_H

#include <stdint.h>

#include "host/pidfd.h"

#define WAIT_FOREVER UINT64_MAX

enum wake {
	WAKE_ERROR = -1,
	WAKE_DEADLINE,
	/* SIGINT, SIGTERM or SIGHUP; waiter->signal says which. */
	WAKE_SIGNAL,
	/* The watched process has ended. It is not reaped. */
	WAKE_EXIT,
	/* The descriptor that was passed can be read. */
	WAKE_READABLE,
	/* With watch_stdout: nobody reads standard output any more. */
	WAKE_PIPE_CLOSED,
};

/* All zeroes is a closed one. */
struct waiter {
	bool is_open;
	int signal_fd;
	struct pidfd process;
	int signal;
	bool watch_stdout;
};

/*
 * From now on those signals only wake waiter_wait(), and SIGPIPE becomes EPIPE. Call it
 * before loading the module, so that Ctrl+C cannot leave that loaded.
 */
int waiter_open(struct waiter *waiter);
void waiter_close(struct waiter *waiter);

/* Watch this process, or with 0 none. Fails clearly if there is no such pid. */
int waiter_watch(struct waiter *waiter, pid_t pid);
/* The same, but on failure it says nothing and changes nothing. */
bool waiter_try_watch(struct waiter *waiter, pid_t pid);

/* The deadline is by units_monotonic_ms(). The descriptor may be -1. */
enum wake waiter_wait(struct waiter *waiter, uint64_t deadline_ms, int fd);

/* In a forked child: restore the signal mask that the reader started with. */
void waiter_restore_signals(void);

#endif /* RUN_WAITER_H */
